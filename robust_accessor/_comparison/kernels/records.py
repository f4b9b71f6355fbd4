"""The data, options and outputs of comparisons."""

from typing import Annotated, NamedTuple

# The rows of the data. The samples follow one another, each in order of time. In pairs, the PARTNER's value takes the
# place of the SAMPLE's number. MOMENT rises with time and MONTH counts from 0 to 12, which stands for an unknown one.
VALUE, SAMPLE, MOMENT, MONTH = range(4)
PARTNER = SAMPLE

Ratio = Annotated[float, "1"]
Shift = Annotated[float, "{}", False]


class Dependence(NamedTuple):
    along_time: bool  # whether the data have the row MOMENT
    has_months: bool  # and MONTH


class ComparisonOptions(NamedTuple):
    share: float  # that is trimmed from each tail
    alpha: float  # 1 less the level of the interval
    critical: float  # the normal deviate whose two tails hold alpha
    dependence: Dependence


class Contrast(NamedTuple):
    difference: Shift
    low: Shift
    high: Shift
    pvalue: Ratio
    n1: int
    n2: int


TRIMMED_AWAY = len(Contrast._fields)  # the output after these is 1 if trimming has left too little spread for a test


class Anova(NamedTuple):
    statistic: Ratio
    df1: Ratio
    df2: Ratio
    pvalue: Ratio
