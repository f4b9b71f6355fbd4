"""Descriptions of the parameters that the cleaning verbs share."""

CLIPPING = {
    "sigma": """float
    The distance of the limits from the centre, in scales.""",
    "lower": """float, optional
    Replaces `sigma` below the centre.""",
    "upper": """float, optional
    Replaces `sigma` above the centre.""",
    "center": """{"median", "mean"}
    The centre.""",
    "scale": """{"mad", "std"}
    The normal-consistent MAD, or the standard deviation with divisor n.""",
    "max_iter": """int, optional
    The most passes. By default clipping goes on until nothing more goes.""",
    "correct": """bool
    Widen MAD-based limits in small samples, and keep tied values from shrinking the scale.
    False gives the literal rule of astropy and MATLAB.""",
    "side": """{"both", "upper", "lower"}
    The side on which values are judged. Those on the other side all stay.""",
    "transform": """{None, "log"}
    "log" judges the logarithms, as suits skewed amounts, and leaves zeros and negative values alone.
    Values and limits come back in the original units; `min_scale` is in natural logarithms.""",
    "replace": """np.nan, "limit" or "median"
    What takes an outlier's place: a missing value, the limit that it crossed, or the median.""",
}
OUTLIERS = {
    "method": """str
    The rule, here with its default threshold: "mad" (modified z-score, 3.5), "zscore" (mean and
    standard deviation, 3), "iqr" (Tukey's fences, 1.5), "adjusted_boxplot" (for skewed data, 1.5),
    "sigma_clip" (3), "hampel" (3) or "trend" (distance from the robust trend and season, 3.5).""",
    "threshold": """float, optional
    Values whose score exceeds this in size are outliers.""",
    "window": """int or duration
    For the Hampel filter: the whole width of the centred window, which shrinks at the ends.
    Rows that each have their own date are taken in order of time.""",
    "season": """optional
    For "trend": as in ``trend``.""",
}
