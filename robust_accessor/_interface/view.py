"""What a verb needs from a container."""

from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Protocol

import pandas as pd
from pandas.api.types import is_list_like

from .._engine.segments import Segments
from .._engine.statistic import Array, Rule, Statistic

Dims = Hashable | Iterable[Hashable] | None
Columns = Hashable | Iterable[Hashable] | None
Axis = Literal[0, 1, "index", "columns"]
# A plain array, or a host's own object if it is lazy or differs between lanes. Only its view looks into that.
Covariate = Any


def as_names(given: Any, known: Container[object]) -> list[Any]:
    """One name or several, as a list. A tuple is one name if it is a `known` one."""
    return list(given) if is_list_like(given) and not (isinstance(given, tuple) and given in known) else [given]


class Second(NamedTuple):
    """A second sample for `View.reduce`, with the same covariates as the first: its own stamps, say."""

    view: View
    covariates: Sequence[Array] = ()
    segments: Segments | None = None


class View(Protocol):
    """The numeric values of a container, as lanes along one axis."""

    @property
    def segments(self) -> Segments: ...

    def time(self, x: Hashable) -> pd.Index:
        """The stamps named by `x`, or the axis' own."""

    def units_of(self, x: Hashable) -> str | None:
        """The units of those stamps, if they are numbers and have some."""

    def axis_attrs(self, x: Hashable) -> Mapping[str, Any]:
        """The attributes of those stamps."""

    def clock(self) -> pd.Index | None:
        """The time of each row, if the container has one time axis."""

    def leave_out_labels(self, *, trust_values: bool = True) -> None:
        """From now on, pass over flags, codes, counters, ids and parts of dates, unless the caller named them.

        Without `trust_values`, only a column's name can show that it is one of these.
        """

    @property
    def column_names(self) -> pd.Index | None:
        """The name of each lane, if the lanes are the columns of a table."""

    def labels(self, key: object, role: str) -> pd.Index:
        """Labels along the axis, from a name or from an object that is aligned by label."""

    def weights(self, key: object) -> Covariate:
        """Likewise numbers that are finite and not negative, and that may differ between lanes."""

    def matched(self, key: object, role: str, x: Hashable = None) -> Covariate:
        """A covariate whose labels need only overlap those of the data: it is NaN where it lacks one.

        A plain array if it is one series for all lanes. Stamps are matched with `x`, if that is given.
        """

    def reduce(
        self,
        statistic: Statistic,
        covariates: Sequence[Covariate] = (),
        segments: Segments | None = None,
        second: Second | None = None,
    ) -> Any:
        """A number or a record for each lane and segment."""

    def stack(self, results: Sequence[Any], labels: pd.Index) -> Any:
        """Results of `reduce` as one, along a new dimension or innermost index level with these named labels."""

    def per_row(
        self, statistic: Statistic, covariates: Sequence[Covariate] = (), segments: Segments | None = None
    ) -> Any:
        """The fields of a "rows" kernel on the labels of the data, as a DataFrame or Dataset."""

    def transform(
        self, rule: Rule, statistic: Statistic, covariates: Sequence[Covariate] = (), segments: Segments | None = None
    ) -> Any:
        """A new value in the place of each."""


class Verbs:
    """The base of each subject's verbs.

    Their type parameters say what a container gives: `Reduced` for one number, `Record` for several, and `Same` for a
    value in each place.
    """

    def _view(
        self, dim: Dims, columns: Columns, axis: Axis, *, roles: Sequence[object] = (), along: object = False
    ) -> View:
        """`roles` name columns or variables that are not values.

        `along` asks for one ordered dimension: that of the stamps which it names, or of time if None.
        """
        raise NotImplementedError

    def _only(self, name: Hashable, roles: Sequence[Any]) -> Verbs:
        """The same for one column or variable, which can still look up those that the `roles` name."""
        raise NotImplementedError

    def _pooled_view(
        self, within: Any, dim: Dims, columns: Columns, axis: Axis, *, roles: Sequence[Any], along: Any
    ) -> View:
        """As `_view`, but each lane holds the rows of all the stations that `within` labels."""
        return self._view(dim, columns, axis, roles=[*roles, within], along=along)

    def _views(
        self,
        other: object,
        dim: Dims,
        columns: Columns,
        axis: Axis,
        *,
        roles: Sequence[object] = (),
        along: object = False,
    ) -> tuple[View, View]:
        """As `_view`, and then the view of a second sample, with the same lanes and the same groups."""
        raise NotImplementedError
