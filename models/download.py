"""One error for trained weights that cannot be had, whichever library was fetching them."""

from collections.abc import Iterator
from contextlib import contextmanager


class WeightsUnavailableError(Exception):
    pass


@contextmanager
def downloading_weights() -> Iterator[None]:
    try:
        yield
    # The libraries share no type for a failed download, and Keras raises a bare Exception.
    except Exception as error:
        reason = str(error).strip().partition("\n")[0]
        raise WeightsUnavailableError(f"{type(error).__name__}: {reason}") from error
