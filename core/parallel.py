"""Independent pieces of work, on every core or on a Dask cluster, with a progress bar."""

import signal
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from eigenlips.errors import InputError

Argument = TypeVar("Argument")
Result = TypeVar("Result")

_backend: ContextVar[tuple[int, bool]] = ContextVar("backend", default=(-1, False))


@contextmanager
def workers(jobs: int = -1, *, scheduler: str | None = None) -> Iterator[None]:
    """Choose where the block's work runs: on this computer's cores, or on a cluster.

    Parameters
    ----------
    jobs : int, default -1
        How many cores to use. -1 is all of them.
    scheduler : str, optional
        A Dask scheduler's address. Its workers must have eigenlips, and see the same folders.

    Examples
    --------
    >>> with workers(1):
    ...     cores()
    1
    """
    if jobs == 0:
        raise InputError("jobs is 0. Give a number of cores, or -1 for all of them.")
    token = _backend.set((jobs, scheduler is not None))
    try:
        if scheduler is None:
            yield
        else:
            with _client(scheduler), warnings.catch_warnings():
                # A task may carry a noise or a fold's stimuli, which its user cannot help.
                warnings.filterwarnings("ignore", "Sending large graph")
                yield
    finally:
        _backend.reset(token)


def each(
    work: Callable[[Argument], Result],
    items: Iterable[Argument],
    *,
    title: str | None = None,
    threads: bool = False,
) -> list[Result]:
    """Return ``[work(item) for item in items]``, computed in parallel.

    Linear algebra runs on one thread a task, so that results do not depend on the workers.

    Parameters
    ----------
    work : callable
        Takes one item.
    items : iterable
        The independent pieces of work.
    title : str, optional
        The title of a progress bar. Without one, there is no bar.
    threads : bool, default False
        For work that releases the GIL: it then starts at once and copies nothing.

    Returns
    -------
    list
        The results, in the order of `items`.
    """
    from joblib import Parallel, delayed, parallel_config
    from threadpoolctl import threadpool_limits

    tasks = [delayed(_alone)(work, item) for item in items]
    jobs, on_cluster = _backend.get()
    config: dict[str, Any]
    if len(tasks) < 2 or (jobs == 1 and not on_cluster):
        config = {"backend": "sequential"}
    elif on_cluster:
        config = {"backend": "dask"}
    elif threads:
        config = {"backend": "threading"}
    else:
        config = {"backend": "loky", "inner_max_num_threads": 1, "initializer": _leave_interrupts}
        # joblib replaces a worker that has grown by 300 MB, and loses no work by it.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs", module="joblib")
    with parallel_config(**config), threadpool_limits(1):
        results = Parallel(n_jobs=jobs, return_as="generator")(tasks)
        try:
            return list(progress(results, title, len(tasks)) if title else results)
        except KeyboardInterrupt as stop:
            results.throw(stop)  # so that joblib stops its workers quietly
            raise


def cores() -> int:
    """Return how many cores the work in hand may use on this machine.

    Returns
    -------
    int
    """
    from joblib import cpu_count

    jobs, _ = _backend.get()
    return jobs if jobs > 0 else int(cpu_count())


def progress(items: Iterable[Argument], title: str, total: int | None = None) -> Iterable[Argument]:
    """Pass `items` through, with a progress bar if there is a terminal to show it.

    Parameters
    ----------
    items : iterable
        What is being worked through.
    title : str
        Shown beside the bar.
    total : int, optional
        How many items there are, if `items` has no length.

    Returns
    -------
    iterable
        The same items.
    """
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(
        items, title, total=total, console=console, transient=True, disable=not console.is_terminal
    )


def _leave_interrupts() -> None:
    """Leave Ctrl-C to the main process, which stops the workers."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _alone(work: Callable[[Argument], Result], item: Argument) -> Result:
    with workers(1):  # the cores are taken already
        return work(item)


def _client(scheduler: str) -> Any:
    try:
        from distributed import Client

        return Client(scheduler, timeout=5)
    except ImportError as error:
        raise InputError('A scheduler needs Dask. Install eigenlips with "[dask]".') from error
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler}. Check the address, and that it is running."
        ) from error
