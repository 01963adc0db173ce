"""What the benchmarks share: the data, a stopwatch and a table."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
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


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, a row as soon as it is measured."""
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        cells = (f"{c:.3g}" if isinstance(c, float) and c < 100 else _whole(c) for c in row)
        print("| " + " | ".join(cells) + " |", flush=True)


def _whole(cell: object) -> str:
    return f"{cell:,.0f}" if isinstance(cell, float) else str(cell)
