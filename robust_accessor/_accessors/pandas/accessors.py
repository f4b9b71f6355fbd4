"""``.robust`` on Series and DataFrames, and their groups and windows."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, overload

import pandas as pd

from ..._association.corr import CorrelationMatrix
from ..._association.verbs import Association
from ..._censored.verbs import Censored
from ..._cleaning.outlier_verbs import RowDropping
from ..._cleaning.summary_verbs import AllSummaries
from ..._comparison.intervals import Intervals
from ..._comparison.verbs import Comparison
from ..._curves.verbs import Curves
from ..._engine.segments import Segments
from ..._engine.statistic import Array
from ..._fitting.design import Design
from ..._interface.docstrings import documented
from ..._interface.rows import Rows
from ..._interface.view import Axis, Columns, Dims, Verbs, View
from ..._logistic.verbs import Logistic
from ..._regression.verbs import Model
from ..._settings.checks import flag
from ..._smoothing.verbs import Smoothing
from ..._summaries.aggregation import Aggregation, summary_names
from ..._trend.row_verbs import TrendRows
from ..._trend.verbs import Changepoint, Trend
from ..dtypes import is_numeric
from ..series_plot import SeriesPlot
from . import aggregation
from . import bins as frame_bins
from . import partition as frame_partition
from . import windows as frame_windows
from .design import build_design
from .durations import CountingView, counted_columns
from .matching import in_columns_of
from .partition import Partition, column_or_level
from .second_sample import as_sample, in_groups_of
from .view import FrameView, aligned, as_weights, column_positions


class _Pandas(Verbs):
    def __init__(self, obj: Any, partition: Partition | None = None, source: Any = None) -> None:
        self._obj, self._partition = obj, partition
        self._source = obj if source is None else source

    def __repr__(self) -> str:
        parts = f", {len(self._partition.index):,} parts" if self._partition else ""
        return f"<robust {type(self).__name__}: {type(self._obj).__name__} of shape {self._obj.shape}{parts}>"

    def _view(
        self, dim: Dims, columns: Columns, axis: Axis, *, roles: Sequence[object] = (), along: object = False
    ) -> FrameView:
        if dim is not None:
            raise TypeError(f"dim={dim!r} is for xarray objects; pandas takes x= for the time and columns= for values")
        if counted := counted_columns(self._source, self._obj, self._partition, columns, roles):
            return CountingView(self._source, self._obj, self._partition, columns, axis, roles, counted)
        return FrameView(self._source, self._obj, self._partition, columns, axis, roles)

    def _views(
        self,
        other: object,
        dim: Dims,
        columns: Columns,
        axis: Axis,
        *,
        roles: Sequence[object] = (),
        along: object = False,
    ) -> tuple[FrameView, FrameView]:
        if isinstance(other, _Pandas):
            first = self._view(dim, columns, axis, roles=roles)
            obj, source, own = other._obj, other._source, other._partition
        else:
            first = self._view(dim, columns, axis, roles=[*roles, other])
            obj, source = as_sample(other, self._source)
            own = self._partition if source is self._source else None
        partition = in_groups_of(self._partition, own, source)
        if obj.ndim == 2:
            obj = in_columns_of(obj.T if axis in (1, "columns") else obj, first.lanes, "the second sample")
            source = obj if axis in (1, "columns") else source
        names = obj.columns.unique().tolist() if obj.ndim == 2 else None
        return first, _Pandas(obj, partition, source)._view(None, names, 0)

    def _only(self, name: Hashable, roles: Sequence[Any]) -> Verbs:
        if self._source.ndim == 1:
            raise TypeError(f"a Series has no column {name!r}; with by=, its own values are compared")
        column_positions(self._source, name)
        return _Pandas(self._source[name], self._partition, self._source)

    def _group_labels(self) -> pd.Index | None:
        return None if self._partition is None or self._partition.are_bins else self._partition.index

    def _without(self, flags: Any) -> Any:
        return self._obj.loc[~(flags if flags.ndim == 1 else flags.any(axis=1)).to_numpy(bool)]


class _Selecting(_Pandas):
    """Groups and windows, whose columns can be selected as in pandas: ``groups["no2"]`` or ``groups.no2``."""

    def _column_names(self) -> list[str]:
        columns = vars(self)["_obj"].columns if isinstance(vars(self).get("_obj"), pd.DataFrame) else ()
        return [name for name in columns if isinstance(name, str)]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *filter(str.isidentifier, self._column_names())]

    def _select_attribute(self, name: str) -> Any:
        if name not in self._column_names():
            raise AttributeError(f"{type(self).__name__} has no verb or column {name!r}", name=name, obj=self)
        return self._select(name)

    def _select(self, columns: Any) -> Any:
        if self._obj.ndim == 1:
            raise TypeError("only a DataFrame has columns to select")
        column_positions(self._obj, columns)
        if self._partition and self._partition.segments.windows:
            return type(self)(*frame_windows.selected(self._obj, self._partition, columns), self._source)
        return type(self)(self._obj[columns], self._partition, self._source)


class _Models(_Pandas, CorrelationMatrix, Logistic, Curves):
    def _rows(self) -> Rows:
        if self._source.ndim == 1:
            raise TypeError("a model needs the columns of a DataFrame, but this is a Series")
        if self._partition is None:
            return Rows(self._source.index.view(), Segments.whole(len(self._source)))
        return Rows(self._source.index.view(), self._partition.segments, self._partition.index, self._partition.by_name)

    def _design(self, model: Model, *, outcome: Any = None) -> Design:
        frame, rows, weights = self._source, self._rows(), model.weights
        if model.dim is not None:
            raise TypeError(f"dim={model.dim!r} is for xarray objects")
        if weights is not None:
            is_name = isinstance(weights, Hashable)
            weights = as_weights(
                column_or_level(frame, weights, "weights") if is_name else aligned(weights, frame.index, "weights")
            )
        return build_design(frame, rows, model, weights, outcome)

    def _variables(self, columns: Columns) -> tuple[Array, pd.Index, Rows]:
        rows = self._rows()
        frame = self._obj.to_frame() if self._obj.ndim == 1 else self._obj
        return *FrameView(self._source, frame, self._partition, columns, 0, ()).variables(), rows


class Windows[T](
    _Selecting,
    AllSummaries[T, pd.DataFrame],
    Intervals[pd.DataFrame],
    Trend[pd.DataFrame],
    Association[pd.DataFrame],
    Censored[pd.DataFrame],
):
    """Moving windows of a Series or DataFrame, as ``rolling`` gives them."""

    @overload
    def __getitem__(self, columns: list[Any]) -> Windows[pd.DataFrame]: ...
    @overload
    def __getitem__(self, columns: Hashable) -> Windows[pd.Series]: ...
    def __getitem__(self, columns: Any) -> Any:
        return self._select(columns)

    def __getattr__(self, column: str) -> Windows[pd.Series]:
        return self._select_attribute(column)


class _AlongTime[T](_Pandas):
    def rolling(
        self,
        window: Any,
        min_periods: int | None = None,
        center: bool = False,
        win_type: None = None,
        on: Hashable = None,
        closed: str | None = None,
        step: int | None = None,
        method: Literal["single"] = "single",
    ) -> Windows[T]:
        """Moving windows of a count or a duration, with the arguments and labels of pandas' ``rolling``.

        Parameters
        ----------
        window : int, duration or BaseIndexer
            A number of rows, or a length of time such as ``"30D"``.
        min_periods : int, optional
            Windows with fewer values give NaN. By default all rows of a count, and 1 for a duration.
        center : bool
            Whether each window lies around its row, or ends there.
        win_type, method
            Only their defaults are accepted.
        on : name, optional
            The column or level that holds the time. The index by default.
        closed : {"right", "left", "both", "neither"}, optional
            Which ends belong to a window.
        step : int, optional
            Compute only every so-many-th window.

        Returns
        -------
        Windows
            They offer the summaries, ``interval``, ``trend`` and ``correlate``.

        See Also
        --------
        resample : Bins of time, which do not overlap.
        hampel : Cleaning by moving windows.

        Examples
        --------
        >>> pd.Series([1, 2, 4, 8]).robust.rolling(3).mad().tolist()
        [nan, nan, 1.0, 2.0]
        """
        if win_type is not None:
            raise ValueError(
                f"win_type={win_type!r} is refused: like pandas' median, these verbs weigh a window evenly"
            )
        if method != "single":
            raise ValueError(f"method={method!r} is refused: each column has its own windows, as with method='single'")
        partition = frame_windows.roll(
            self._source,
            self._partition,
            window,
            min_periods=min_periods,
            center=center,
            on=on,
            closed=closed,
            step=step,
        )
        return Windows(self._obj, partition, self._source)

    def resample(
        self,
        rule: Any,
        closed: str | None = None,
        label: str | None = None,
        convention: str | None = None,
        on: Hashable = None,
        level: Hashable = None,
        origin: Any = "start_day",
        offset: Any = None,
        group_keys: bool = False,
        *,
        min_count: int | None = None,
    ) -> Groups[T]:
        """Bins of time, also within groups, with the arguments and labels of pandas' ``resample``.

        Parameters
        ----------
        rule : str, offset or duration
            The length of a bin, such as ``"MS"`` for months.
        closed, label, convention, origin, offset
            Where the bins begin, and which end names them, as in pandas.
        on, level : name, optional
            The column or level that holds the time. The index by default.
        group_keys : bool
            As in pandas, it labels only the results of ``apply``, and so changes no verb here.
        min_count : int, optional
            A bin with fewer values gives NaN, and cleaning leaves it alone. By default 1, or that of the groups.

        Returns
        -------
        Groups
            They offer every verb, ``agg`` and ``transform``.

        See Also
        --------
        groupby : Groups by any key.
        rolling : Moving windows.

        Examples
        --------
        >>> days = pd.Series([1, 2, 4, 50], pd.date_range("2024-01-29", periods=4))
        >>> days.robust.resample("MS", min_count=3).median().tolist()
        [2.0, nan]
        """
        flag("group_keys", group_keys)
        options = {"closed": closed, "label": label, "origin": origin, "offset": offset}
        if convention is not None:  # some versions of pandas warn of any value
            options["convention"] = convention
        partition = frame_bins.resample(self._source, self._partition, rule, on, level, **options)
        if self._partition is None:
            again = partial(frame_bins.resample, parent=None, rule=rule, on=on, level=level, **options)
            partition = replace(partition, again=again)
        if min_count is None:
            min_count = self._partition.segments.min_count if self._partition else 1
        return Groups(self._obj, partition.needing(min_count), self._source)


class Groups[T](
    _AlongTime[T],
    _Selecting,
    _Models,
    SeriesPlot,
    AllSummaries[T, pd.DataFrame],
    Intervals[pd.DataFrame],
    Aggregation[T],
    RowDropping[T],
    TrendRows[T],
    Association[pd.DataFrame],
    Smoothing[T, pd.DataFrame],
    Comparison[pd.DataFrame],
    Censored[pd.DataFrame],
    Trend[pd.DataFrame],
    Changepoint[pd.DataFrame],
):
    """Groups or time bins of a Series or DataFrame, which offer every verb."""

    def _summary_view(self, dim: Dims, columns: Columns, axis: Axis, weights: object = None) -> View:
        """As in pandas, a numeric key that was selected is summarised too. Other verbs leave the keys alone."""
        is_selection = columns is None and weights is None and self._obj is not self._source and self._obj.ndim == 2
        if is_selection and self._partition and self._partition.as_index:
            keys = [key for key in self._partition.keys if key in self._obj.columns]
            if keys and all(is_numeric(self._obj[key]) for key in keys):
                columns = self._obj.columns.unique().tolist()
        return super()._summary_view(dim, columns, axis, weights)

    def _only_values(self, result: Any, view: View) -> Any:
        assert isinstance(view, FrameView)
        return result if result.ndim == 1 else result.iloc[:, view.positions]

    @documented()
    def agg(self, func: Any = None, *, columns: Columns = None, **options: Any) -> Any:
        """Several summaries of each group, labelled as by pandas' ``agg``.

        Parameters
        ----------
        func : str, list or dict, optional
            The names of summaries that give one number, or "count". A dict names them for each column.
        {shared}
        **options : optional
            Those of the summaries, such as ``share=0.2``. Without `func`, the columns of the result, as in
            ``typical=("no2", "median")``.

        Returns
        -------
        Series or DataFrame
            A row for each group.

        See Also
        --------
        transform : A group's summary in each of its rows.
        describe : A fixed choice of summaries, from one sort.

        Examples
        --------
        >>> df = pd.DataFrame({"site": list("aaabbb"), "no2": [1, 2, 4, 10, 30, 70]})
        >>> df.robust.groupby("site")["no2"].agg(["median", "mad", "count"]).loc["b"].to_dict()
        {'median': 30.0, 'mad': 20.0, 'count': 3.0}
        """
        if isinstance(func, str):
            return self._summary(summary_names(func)[0], None, columns, options)
        assert self._partition is not None
        if columns is not None and (func is None or isinstance(func, Mapping)):
            raise TypeError("columns= would have no effect, since each summary names its column")
        indexed: Groups[T] = Groups(self._obj, replace(self._partition, key_levels=0), self._source)

        def summarise(name: str, column: Hashable) -> Any:
            groups = indexed if column is None else indexed._select(column)
            return groups._summary(name, None, columns, {} if func is None else options)

        if func is None:
            table = aggregation.of_keywords(summarise, options, is_frame=self._obj.ndim == 2)
        elif isinstance(func, Mapping):
            table = aggregation.of_mapping(summarise, func)
        else:
            table = aggregation.of_list(summarise, func)
        return self._partition.with_keys(table)

    @overload
    def __getitem__(self, columns: list[Any]) -> Groups[pd.DataFrame]: ...
    @overload
    def __getitem__(self, columns: Hashable) -> Groups[pd.Series]: ...
    def __getitem__(self, columns: Any) -> Any:
        return self._select(columns)

    def __getattr__(self, column: str) -> Groups[pd.Series]:
        return self._select_attribute(column)


class _Grouping[T](_AlongTime[T]):
    def groupby(
        self,
        by: Any = None,
        level: Any = None,
        *,
        as_index: bool = True,
        sort: bool = True,
        group_keys: bool = True,
        observed: bool = True,
        dropna: bool = True,
        min_count: int = 1,
    ) -> Groups[T]:
        """Groups of rows, with the arguments and labels of pandas' ``groupby``.

        Cleaning keeps the rows and their order, and leaves rows with a missing key as they are.

        Parameters
        ----------
        by, level
            The keys: names of columns or levels, arrays, functions or Groupers.
        as_index, sort, group_keys, observed, dropna : bool
            As in pandas.
        min_count : int
            A group with fewer values gives NaN, and cleaning leaves it alone.

        Returns
        -------
        Groups
            They offer every verb, ``agg`` and ``transform``. Brackets select their columns.

        See Also
        --------
        resample : Bins of time.
        rolling : Moving windows.

        Examples
        --------
        >>> df = pd.DataFrame({"site": list("aaabbb"), "no2": [1, 2, 4, 10, 30, 70]})
        >>> df.robust.groupby("site")["no2"].mad().to_dict()
        {'a': 1.0, 'b': 20.0}
        """
        divide: Callable[[Any], Partition] = partial(
            frame_partition.group,
            by=by,
            level=level,
            as_index=as_index,
            sort=sort,
            group_keys=group_keys,
            observed=observed,
            dropna=dropna,
        )
        again = divide if frame_partition.goes_by_label(by) else None
        return Groups(self._obj, replace(divide(self._obj), again=again).needing(min_count))


class SeriesAccessor(
    _Grouping[pd.Series],
    SeriesPlot,
    AllSummaries[float, pd.Series],
    Intervals[pd.Series],
    RowDropping[pd.Series],
    TrendRows[pd.Series],
    Association[pd.Series],
    Smoothing[pd.Series, pd.DataFrame],
    Comparison[pd.Series],
    Censored[pd.Series],
    Trend[pd.Series],
    Changepoint[pd.Series],
):
    """Robust statistics of a Series: ``series.robust``.

    A summary gives a number, a record a Series, and cleaning a Series with the same index.

    See Also
    --------
    robust : The same accessor, in a form that type checkers follow.

    Examples
    --------
    >>> pd.Series([1, 2, 3, 4, 100]).robust.median()
    3.0
    """


class DataFrameAccessor(
    _Grouping[pd.DataFrame],
    _Models,
    SeriesPlot,
    AllSummaries[pd.Series, pd.DataFrame],
    Intervals[pd.DataFrame],
    RowDropping[pd.DataFrame],
    TrendRows[pd.DataFrame],
    Association[pd.DataFrame],
    Smoothing[pd.DataFrame, pd.DataFrame],
    Comparison[pd.DataFrame],
    Censored[pd.DataFrame],
    Trend[pd.DataFrame],
    Changepoint[pd.DataFrame],
):
    """Robust statistics of a DataFrame: ``frame.robust``.

    Verbs work on each numeric column, on those in ``columns=``, or with ``axis=1`` on each row. Fits relate columns.

    See Also
    --------
    robust : The same accessor, in a form that type checkers follow.

    Examples
    --------
    >>> pd.DataFrame({"site": list("abc"), "no2": [1, 2, 40]}).robust.median().to_dict()
    {'no2': 2.0}
    """
