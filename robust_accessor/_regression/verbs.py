"""Linear fits, for a frame, for each of its groups, or for each cell of an array."""

from .loss_verbs import LossVerbs
from .median_verbs import MedianVerbs
from .model import MODEL, Model
from .search_verbs import SearchVerbs

__all__ = ["MODEL", "Model", "Regression"]


class Regression[Fitted](LossVerbs[Fitted], MedianVerbs[Fitted], SearchVerbs[Fitted]):
    """All linear fits."""
