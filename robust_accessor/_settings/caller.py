"""Warnings that point at the caller's own line, however deep in the package they arise."""

import inspect
import warnings
from abc import ABC, abstractmethod

PACKAGE = __name__.partition(".")[0]


def warn_caller(message: str, category: type[Warning] = UserWarning) -> None:
    depth, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == PACKAGE:
        depth, frame = depth + 1, frame.f_back
    warnings.warn(message, category, stacklevel=depth)


class Watch(ABC):
    """Looks at the blocks of one call, and sums up what it finds in one warning.

    The blocks of a lazy result come after the call has returned. The first finding in those warns at once.
    """

    category: type[Warning] = UserWarning
    has_returned = has_warned = False

    @abstractmethod
    def message(self) -> str | None:
        """What has been found so far, if anything."""

    def after[T](self, result: T) -> T:
        """For the verb to pass its result through."""
        self.has_returned = True
        self.warn_if_late()
        return result

    def warn_if_late(self) -> None:
        """To be called after each finding."""
        if self.has_returned and (message := self.message()) and not self.has_warned:
            self.has_warned = True
            warn_caller(message, self.category)
