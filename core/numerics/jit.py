"""Kernels that numba compiles once for an install, saying so while it does."""

import functools
import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function` on first use, to run without the GIL, and keep the result on disk.

    Sums may be reordered so that they vectorise; infinities and NaN keep their meaning.
    """
    compile_ = numba.njit(
        cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"}
    )
    return cast(Function, compile_(function))


@functools.cache
def _announce() -> None:
    logging.getLogger(__name__).warning("Compiling the fast routines, once for this install.")


class _Compiling(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("eigenlips."):
            _announce()

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Compiling())
