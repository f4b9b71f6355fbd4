"""Summaries of groups by name: several side by side, or one in the place of each value."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from .._engine.statistic import COUNT, Gives, Rule, Statistic, field_itself
from .._interface.docstrings import documented
from .._interface.levels import is_level
from .._interface.view import Axis, Columns, Dims, Verbs, View, as_names
from .._settings.checks import choice
from .by_name import NAMES, request_of
from .kernels.counting import count


def summary_names(func: object) -> list[str]:
    """One name or several, as a checked list."""
    names = as_names(func, ())
    if not names or len({choice("summary", name, (*NAMES, "count")) for name in names}) < len(names):
        raise ValueError(f"agg needs the names of one or more different summaries, not {func!r}")
    return names


class Aggregation[Same](Verbs):
    def _summary(self, name: str, dim: Dims, columns: Columns, options: Mapping[str, object]) -> Any:
        if name == "count":
            if options:
                raise TypeError(f"count has no option {next(iter(options))!r}")
            return self._view(dim, columns, 0).reduce(Statistic(count, (COUNT,)))
        request_of(name, options)  # to refuse an option that only some of the summaries have
        return getattr(self, name)(dim=dim, columns=columns, **options)

    def _only_values(self, result: Any, view: View) -> Any:
        """A transformed container without the columns that passed through."""
        return result

    @documented()
    def transform(
        self, func: str, *, dim: Dims = None, columns: Columns = None, axis: Axis = 0, **options: Any
    ) -> Same:
        """Each group's summary in the place of each of its values, missing ones included.

        Parameters
        ----------
        func : str
            The name of any summary that gives one number, such as "median" or "mad".
        {shared}
        **options : optional
            The summary's own, such as ``share=0.2``.

        Returns
        -------
        Series, DataFrame, DataArray or Dataset
            Under the labels of the input. Rows without a group get NaN. As in pandas, a DataFrame loses its keys.

        See Also
        --------
        agg : One row for each group.

        Examples
        --------
        >>> df = pd.DataFrame({"site": list("ababab"), "no2": [1, 10, 2, 30, 4, 70]})
        >>> df.robust.groupby("site")["no2"].transform("median").tolist()
        [2.0, 30.0, 2.0, 30.0, 2.0, 30.0]
        """
        request = request_of(func, options)
        (field,) = request.statistic.fields
        gives: Gives = "fitted" if is_level(field) else "residuals" if field.units == "{}" else "scores"
        statistic = replace(request.statistic, attrs={"long_name": f"{func} of {{}} in its group"})
        view = self._view(dim, columns, axis, roles=request.weights)
        result = view.transform(Rule(field_itself, (field.name,), gives), statistic, request.covariates(view))
        return self._only_values(result, view)
