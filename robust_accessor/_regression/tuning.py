"""The constants of the two bisquare losses in an MM-estimate."""

import math

lazy from scipy.integrate import quad
lazy from scipy.optimize import brentq


def bisquare_constant(efficiency: float) -> float:
    """The c at which the bisquare has this efficiency on normal data."""
    if efficiency == 0.95:
        return 4.685061  # robustbase's

    def shortfall(c: float) -> float:
        slope = quad(lambda r: r * r * (1 - (r / c) ** 2) ** 2 * math.exp(-r * r / 2), 0, c)[0]
        spread = quad(lambda r: r * r * (1 - (r / c) ** 2) ** 4 * math.exp(-r * r / 2), 0, c)[0]
        return float(math.sqrt(2 / math.pi) * slope**2 / spread - efficiency)

    return float(brentq(shortfall, 1.5, 15))


def scale_constant(breakdown: float) -> float:
    """The c at which the bisquare, as a share of its maximum, has this mean on normal data."""
    if breakdown == 0.5:
        return 1.54764  # robustbase's

    def excess(c: float) -> float:
        below_maximum = quad(lambda r: (1 - (r / c) ** 2) ** 3 * math.exp(-r * r / 2), 0, c)[0]
        return float(1 - math.sqrt(2 / math.pi) * below_maximum - breakdown)

    return float(brentq(excess, 1.5, 20))
