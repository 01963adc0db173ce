"""Independent pieces of work, on every core or on a Dask cluster, with a progress bar."""

import atexit
import gc
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import lru_cache, partial
from numbers import Integral
from typing import Any, TypeVar

from eigenlips.errors import InputError

Argument = TypeVar("Argument")
Result = TypeVar("Result")

_PATIENCE = 3  # seconds for which Ctrl-C waits for the items that threads have in hand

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
    if not isinstance(jobs, Integral) or (jobs < 1 and jobs != -1):
        raise InputError(f"jobs is {jobs!r}. Give a number of cores, or -1 for all of them.")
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

    Linear algebra runs on one thread a task, so that results do not depend on the workers. If an
    item fails, its error is raised once no other is still being worked on here.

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
    items = list(items)
    if len(items) < 2:  # a lone item leaves the workers to its own parts
        with _blas_on_one_thread():
            return [work(item) for item in items]
    with meanwhile(work, items, threads=threads) as results:
        return list(progress(results, title, len(items)) if title else results)


@contextmanager
def meanwhile(
    work: Callable[[Argument], Result], items: Iterable[Argument], *, threads: bool = False
) -> Iterator[Iterator[Result]]:
    """Do as `each` does, but let the block go on with other things while the workers work.

    Parameters
    ----------
    work, items, threads
        As for `each`. Only other processes begin before the first result is asked for.

    Yields
    ------
    iterator
        The results, in the order of `items`. Take them all within the block.

    Examples
    --------
    >>> with meanwhile(abs, [-1, -2], threads=True) as results:
    ...     list(results)
    [1, 2]
    """
    items = list(items)
    jobs, on_cluster = _backend.get()
    results: Generator[Result, None, None]
    if not items or (jobs == 1 and not on_cluster):
        results = (work(item) for item in items)
    elif threads and not on_cluster:
        results = _in_threads(partial(_alone, work), items)
    else:
        results = _in_processes(partial(_alone, work), items)
    with _blas_on_one_thread():
        try:
            yield results
        except BaseException as stop:
            results.throw(stop)  # so that the workers stop quietly
            raise


def cores() -> int:
    """Return how many cores the work in hand may use on this machine.

    Returns
    -------
    int
    """
    jobs, _ = _backend.get()
    if jobs > 0:
        return jobs
    from joblib import cpu_count

    return int(cpu_count())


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
    if not (sys.stderr and sys.stderr.isatty()):
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, title, total=total, console=Console(stderr=True), transient=True)


def _in_threads(
    work: Callable[[Argument], Result], items: list[Argument]
) -> Generator[Result, None, None]:
    from multiprocessing.pool import ThreadPool  # unlike an executor's, Ctrl-C need not wait for it

    begun: list[Future[Result]] = []

    def attempt(item: Argument) -> Future[Result]:
        outcome: Future[Result] = Future()
        begun.append(outcome)
        try:
            outcome.set_result(work(item))
        except BaseException as error:  # the pool would wait for ever on one such as SystemExit
            outcome.set_exception(error)
        return outcome

    try:
        with ThreadPool(min(cores(), len(items))) as pool:
            for outcome in pool.imap(attempt, items):
                if outcome.exception():
                    pool.terminate()  # which drops the items that have not begun
                    pool.join()
                yield outcome.result()
    except KeyboardInterrupt:
        wait(begun, _PATIENCE)  # Python aborts if it exits while a thread is in OpenCV
        raise


def _in_processes(
    work: Callable[[Argument], Result], items: list[Argument]
) -> Generator[Result, None, None]:
    from joblib import Parallel, delayed, parallel_config

    jobs, on_cluster = _backend.get()
    config: dict[str, Any] = {"backend": "dask"}
    if not on_cluster:
        config = {"backend": "loky", "inner_max_num_threads": 1, "initializer": _start_worker}
        # joblib replaces a worker that has grown by 300 MB, and loses no work by it.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs", module="joblib")
    with parallel_config(**config), nullcontext() if on_cluster else _ignoring_ctrl_c():
        results: Generator[Result, None, None] = Parallel(n_jobs=jobs, return_as="generator")(
            map(delayed(work), items)
        )
    return results


@contextmanager
def _ignoring_ctrl_c() -> Iterator[None]:
    """Workers that are started in this block inherit that, and so print nothing while they load."""
    if threading.current_thread() is not threading.main_thread():  # only that may set a handler
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _blas_on_one_thread() -> AbstractContextManager[object]:
    limit: AbstractContextManager[object] = _thread_pools(len(sys.modules)).limit(limits=1)
    return limit


@lru_cache(maxsize=1)
def _thread_pools(n_modules: int) -> Any:
    """Find the libraries that have threads. It is slow, and only an import can add one."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process takes Ctrl-C, and stops this
    atexit.register(gc.freeze)  # as in the command itself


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
