"""What the benchmarks share: the data, stopwatches and a table."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

DATA = Path(os.environ.get("EIGENLIPS_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


def seconds(work: Callable[[], object], *, repeats: int = 3, cpu: bool = False) -> float:
    """Return the least time that `work` takes, by the clock or in this process's CPU time."""
    clock = time.process_time if cpu else time.perf_counter
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def race(*works: Callable[[], object], repeats: int = 5) -> list[float]:
    """Return each work's least CPU time. They take turns, so a busy spell slows them alike."""
    rounds = [[seconds(work, repeats=1, cpu=True) for work in works] for _ in range(repeats)]
    return [min(times) for times in zip(*rounds, strict=True)]


@contextmanager
def one_core() -> Iterator[None]:
    """Keep eigenlips, OpenCV and the linear algebra on one thread, so that CPU time is fair."""
    import cv2
    import scipy.linalg  # noqa: F401  Its BLAS must be loaded before it can be limited.
    import sklearn  # noqa: F401  And so must its OpenMP.
    from threadpoolctl import threadpool_limits

    from eigenlips.parallel import workers

    cv2.setNumThreads(1)
    with threadpool_limits(1), workers(1):
        yield


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, a row as soon as it is measured."""
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(_spell(cell) for cell in row) + " |", flush=True)


def _spell(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    return f"{cell:.3g}" if cell < 100 else f"{cell:,.0f}"
