"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any

from numba import njit


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Numba's ``njit``, releasing the GIL, and cached on disk wherever the user may write."""

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:  # a read-only installation, and no writable home either
            return njit(nogil=True, **options)(function)

    return decorate
