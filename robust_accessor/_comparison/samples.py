"""The rows of the samples that are compared: their order in time, and which group each belongs to."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from .._engine.segments import Segments
from .._engine.statistic import Array
from .._interface.view import Dims, View, as_names
from .._settings.checks import choice
from .._time.axes import is_year_of_each_case, own_labels, read_axis
from .._time.stamps import Stamps
from .kernels.records import Dependence

Serial = Literal["auto", "ar1"] | None

FEWEST_STAMPS = 5  # fewer, such as the three years of a field study, are no time axis
UNKNOWN_MONTH = 12
INDEPENDENT = Dependence(along_time=False, has_months=False)
SERIAL = {
    "serial": """{"auto", "ar1", None}
    "auto" allows for memory and for the annual cycle if the rows lie along time. "ar1" also does so without a
    time axis, in the order of the rows. None is the textbook test. The ``attrs`` say which ran."""
}


def serial_name(dependence: Dependence) -> str:
    return "ar1" if dependence.along_time else "none"


def checked_serial(serial: Serial, dim: Dims, x: Hashable) -> Serial:
    """Several dimensions have no order."""
    choice("serial", serial, ("auto", "ar1", None))
    if dim is not ... and len(as_names(dim, ())) == 1:
        return serial
    if serial == "ar1" or x is not None:
        raise ValueError(f"memory runs along one dimension, not along dim={dim!r}")
    return None


def _own_stamps(view: View) -> Stamps | None:
    clock = view.clock()
    if clock is None:
        own_labels(view, strict=False)  # which refuses an index of dates as text
    if clock is None or clock.nunique() < FEWEST_STAMPS or is_year_of_each_case(clock):
        return None
    try:
        return read_axis(view, clock.name)
    except ValueError:  # numbers that spell dates in an unclear way still give the order
        return Stamps(clock)


class Times(NamedTuple):
    """For each row: a number that rises with its time, or NaN; and its calendar month."""

    places: Array
    months: Array


def _times(view: View, x: Hashable, serial: Serial) -> Times | None:
    stamps = _own_stamps(view) if x is None else read_axis(view, x)
    if stamps is None and serial != "ar1":
        return None
    length = len(view.segments.rows(view.segments.end) if stamps is None else stamps.present)
    times = Times(np.full(length, np.nan), np.full(length, float(UNKNOWN_MONTH)))
    if stamps is not None and len(stamps.labels):
        times.places[stamps.present] = stamps.labels if stamps.kind == "numbers" else stamps.seconds_since(np.array(0))
        if stamps.has_months:
            times.months[stamps.present] = stamps.period_numbers(1) % 12
    return times


def _moments(times: list[Times]) -> list[Array]:
    """Numbers that put the rows of all samples in order of time. Rows without a time come last, one by one."""
    places = np.concatenate([each.places for each in times])
    is_timed = np.isfinite(places)
    if not is_timed.all():
        beyond = np.abs(places[is_timed]).max(initial=1)
        places = np.where(is_timed, places, beyond * np.arange(2, len(places) + 2))
    return np.split(places, np.cumsum([len(each.places) for each in times[:-1]], dtype=int))


class Sample(NamedTuple):
    """The segments of a view in order of time, and the covariates that tell a kernel of it."""

    segments: Segments
    covariates: list[Array]


def in_time(views: list[View], x: Hashable, serial: Serial) -> tuple[Dependence, list[Sample]]:
    """Memory is allowed for if all the views lie along time."""
    found = [] if serial is None else [_times(view, x, serial) for view in views]
    times = [each for each in found if each is not None]
    if len(times) < len(views):
        return INDEPENDENT, [Sample(view.segments, []) for view in views]
    has_months = all((each.months != each.months[:1]).any() for each in times)
    samples = [
        Sample(view.segments.sorted_by(moments), [moments, each.months] if has_months else [moments])
        for view, each, moments in zip(views, times, _moments(times), strict=True)
    ]
    return Dependence(along_time=True, has_months=has_months), samples


@dataclass(frozen=True)
class Members:
    """Some rows, segment by segment."""

    rows: Array
    segment_of: Array  # each of these rows
    count: int  # of the segments

    @property
    def segments(self) -> Segments:
        """Of the rows once they are taken out."""
        return Segments.of_sizes(np.bincount(self.segment_of, minlength=self.count), None)

    def chosen(self, which: Array) -> Self:
        return replace(self, rows=self.rows[which], segment_of=self.segment_of[which])


def group_codes(labels: pd.Index) -> tuple[Array, pd.Index]:
    """The groups that have rows, in the order of ``groupby``. A missing label has the code -1."""
    codes, names = pd.factorize(labels, sort=True)
    return codes, pd.Index(names)


def members_of_groups(codes: Array, groups: int, segments: Segments) -> list[Members]:
    rows = segments.rows(len(codes))[: segments.end]
    everyone = Members(rows, np.repeat(np.arange(len(segments)), segments.sizes), len(segments))
    order = np.argsort(codes[rows], kind="stable")
    edges = np.searchsorted(codes[rows][order], np.arange(groups + 1))
    return [everyone.chosen(order[edges[k] : edges[k + 1]]) for k in range(groups)]
