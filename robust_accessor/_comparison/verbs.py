"""Differences between groups or periods."""

from collections.abc import Hashable
from dataclasses import replace
from statistics import NormalDist
from typing import Any, Literal

import numpy as np

from .._engine.statistic import Statistic, fields_of
from .._interface.docstrings import documented
from .._interface.view import Axis, Columns, Dims, Second, Verbs, View
from .._settings.checks import choice, listing, number
from .kernels.records import TRIMMED_AWAY, Anova, ComparisonOptions, Contrast, Dependence
from .kernels.shifts import median_shift, paired_shift
from .kernels.trimmed import paired_yuen, welch_anova, yuen
from .missing_tests import FTest, NoSpread
from .pairs import compare_groups
from .samples import SERIAL, Serial, checked_serial, group_codes, in_time, serial_name

Method = Literal["yuen", "hodges_lehmann"]

TRIMMED_SHARE = 0.2
KERNELS = {"yuen": (yuen, paired_yuen), "hodges_lehmann": (median_shift, paired_shift)}
COSTS = {"yuen": 4, "hodges_lehmann": 30}
CONTRAST, ANOVA = fields_of(Contrast), fields_of(Anova)
COMPARING = {
    "dim": """name or list of names, optional
    For xarray: the dimensions that hold a sample. By default that of `by`, or else the time dimension.""",
    "share": """float
    The share of the values that is trimmed from each tail. 0 gives Welch's test of the means.""",
    **SERIAL,
}


def _options(share: float, level: float, dependence: Dependence) -> ComparisonOptions:
    alpha = 1 - number("level", level, 0, 1)
    share = number("share", share, 0, 0.5, closed="[")
    return ComparisonOptions(share, alpha, -NormalDist().inv_cdf(alpha / 2), dependence)


def _contrast(
    method: Method, share: float, level: float, dependence: Dependence, watch: NoSpread, *, is_paired: bool
) -> Statistic:
    options = _options(share, level, dependence)
    attrs: dict[str, str | float] = {"method": method, "level": float(level), "serial": serial_name(dependence)}
    if method == "yuen":
        attrs["share"] = options.share
    attrs["samples"] = "paired" if is_paired else "independent"
    sees: Literal["finite", "infinite"] = "finite" if is_paired else "infinite"
    statistic = Statistic(KERNELS[method][is_paired], CONTRAST, options, "series", sees, COSTS[method], attrs=attrs)
    return replace(statistic, finish=watch.finish, width=TRIMMED_AWAY + 1)


class Comparison[Record](Verbs):
    def _view_by(self, y: object, by: object, others: list[object], dim: Dims, columns: Columns, axis: Axis) -> View:
        """The view of the values that `by` divides into groups."""
        roles = [by, *others]
        if y is None:
            return self._view(dim, columns, axis, roles=roles, along=by)
        if not isinstance(y, Hashable):
            raise TypeError("with by=, give the name of the values to compare; a second sample takes no by=")
        if columns is not None:
            raise TypeError(f"give the values as {y!r} or as columns={columns!r}, not as both")
        return self._only(y, roles)._view(dim, None, axis, roles=roles, along=by)

    @documented(COMPARING)
    def difference(
        self,
        other: Any = None,
        dim: Dims = None,
        method: Method = "yuen",
        paired: bool | Hashable = False,
        *,
        by: Any = None,
        level: float = 0.95,
        share: float = TRIMMED_SHARE,
        serial: Serial = "auto",
        adjust: Literal["holm"] | None = "holm",
        x: Hashable = None,
        columns: Columns = None,
        axis: Axis = 0,
    ) -> Record:
        """How far one sample lies above another, with an interval and a test. Sizes and spreads may differ.

        Parameters
        ----------
        other : Series, DataFrame, DataArray, Dataset, array or name
            The second sample. With `by`, it is the name of the values instead; all numeric columns by default.
        method : {"yuen", "hodges_lehmann"}
            The difference of the trimmed means, or the median of all differences with Brunner and Munzel's test.
            For pairs, the latter is the pseudomedian of their differences with Wilcoxon's signed-rank test.
        paired : bool or name
            Whether the values come in pairs, which are matched by label. With `by`, name the column of the
            subjects; True matches the rows of the groups in turn. Incomplete pairs are left out.
        by : name or labels, optional
            Compare groups of rows, in the order of their sorted labels. Rows without a label are left out.
        level : float
            The confidence level of each interval.
        adjust : {"holm", None}
            For more than two groups: whether the p-values allow for the number of pairs. The intervals do not.
        {shared}

        Returns
        -------
        record
            ``difference`` (first less second), its limits ``low`` and ``high``, ``pvalue``, and the counts ``n1``
            and ``n2``. More than two groups give a row for each pair, or a dimension ``pair``. A sample that is
            constant or has one value gives no interval and no test.

        See Also
        --------
        anova : One test for all groups.
        changepoint : When the time of the change is not known.

        References
        ----------
        Yuen (1974). The two-sample trimmed t for unequal population variances.

        Hodges and Lehmann (1963). Estimates of location based on rank tests.

        Brunner and Munzel (2000). The nonparametric Behrens-Fisher problem.

        Holm (1979). A simple sequentially rejective multiple test procedure.

        Examples
        --------
        >>> df = pd.DataFrame({"site": list("aaaaabbbbb"), "no2": [21, 24, 22, 25, 23, 12, 15, 11, 14, 900]})
        >>> print(*df.robust.difference("no2", by="site")[["difference", "low", "high", "pvalue"]].round(3))
        9.333 4.95 13.716 0.005
        """
        if choice("method", method, KERNELS) != "yuen" and share != TRIMMED_SHARE:
            raise ValueError(f"share= belongs to method='yuen', not to {method!r}")
        adjusts = choice("adjust", adjust, ("holm", None)) == "holm"
        serial = checked_serial(serial, dim, x)
        subjects = None if isinstance(paired, bool | np.bool_) else paired
        is_paired = subjects is not None or bool(paired)
        watch = NoSpread()
        if by is not None:
            view = self._view_by(other, by, [x, subjects], dim, columns, axis)
            dependence, (sample,) = in_time([view], x, serial)
            statistic = _contrast(method, share, level, dependence, watch, is_paired=is_paired)
            pairing = is_paired if subjects is None else view.labels(subjects, "paired")
            return watch.after(compare_groups(view, statistic, sample, view.labels(by, "by"), pairing, adjusts=adjusts))
        if other is None:
            raise TypeError("difference needs a second sample, or groups of rows from by=")
        if subjects is not None:
            raise TypeError(f"without by=, paired must be True or False, not {paired!r}")
        along = x if dim is None else False
        if is_paired:
            view = self._view(dim, columns, axis, roles=[x, other], along=along)
            dependence, (sample,) = in_time([view], x, serial)
            statistic = _contrast(method, share, level, dependence, watch, is_paired=True)
            partner = view.matched(other, "other", x)
            return watch.after(view.reduce(statistic, [partner, *sample.covariates], sample.segments))
        view, second_view = self._views(other, dim, columns, axis, roles=[x], along=along)
        dependence, (first, second) = in_time([view, second_view], x, serial)
        statistic = _contrast(method, share, level, dependence, watch, is_paired=False)
        if not dependence.along_time:
            return watch.after(view.reduce(statistic, second=Second(second_view)))
        in_order = Second(second_view, second.covariates, second.segments)
        return watch.after(view.reduce(statistic, first.covariates, first.segments, in_order))

    @documented(COMPARING)
    def anova(
        self,
        y: Hashable = None,
        *,
        by: Any,
        share: float = TRIMMED_SHARE,
        serial: Serial = "auto",
        x: Hashable = None,
        dim: Dims = None,
        columns: Columns = None,
        axis: Axis = 0,
    ) -> Record:
        """Whether independent groups differ at all: Welch's test on trimmed means. Sizes and spreads may differ.

        Parameters
        ----------
        y : name, optional
            The column or variable of the values. Each numeric one in turn by default.
        by : name or labels
            The groups. Rows without a label are left out.
        {shared}

        Returns
        -------
        record
            The F ``statistic``, its degrees of freedom ``df1`` and ``df2``, and ``pvalue``.

        Warns
        -----
        UserWarning
            If the result is NaN because a group has one value, or no spread once trimmed.

        See Also
        --------
        difference : Which groups differ, and by how much.

        References
        ----------
        Welch (1951). On the comparison of several mean values: an alternative approach.

        Yuen (1974). The two-sample trimmed t for unequal population variances.

        Examples
        --------
        >>> no2 = [21, 24, 22, 25, 23, 12, 15, 11, 14, 900, 20, 26, 22, 24, 21]
        >>> df = pd.DataFrame({"site": np.repeat(list("abc"), 5), "no2": no2})
        >>> print(*df.robust.anova("no2", by="site").round(3))
        17.855 2.0 3.825 0.011
        """
        serial = checked_serial(serial, dim, x)
        view = self._view_by(y, by, [x], dim, columns, axis)
        codes, names = group_codes(view.labels(by, "by"))
        if len(names) < 2:
            raise ValueError(f"by= must give at least 2 groups, not {len(names)}: {listing(names) or 'none'}")
        dependence, (sample,) = in_time([view], x, serial)
        options, test = _options(share, 0.95, dependence), FTest(names[np.bincount(codes[codes >= 0]) == 1].tolist())
        attrs: dict[str, str | float] = {"share": options.share, "serial": serial_name(dependence)}
        statistic = Statistic(
            welch_anova, ANOVA, options, "series", "infinite", COSTS["yuen"], finish=test.finish, attrs=attrs
        )
        groups = np.where(codes < 0, np.nan, codes)
        keys = np.argsort(np.lexsort((sample.covariates[0], codes))) if dependence.along_time else codes
        return test.after(view.reduce(statistic, [groups, *sample.covariates], view.segments.sorted_by(keys)))
