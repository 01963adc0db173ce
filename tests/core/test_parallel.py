import threading
import time

import numpy as np  # noqa: F401  It loads the BLAS whose threads are counted.
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from eigenlips import parallel
from eigenlips.errors import InputError


def blas_threads(_=None):
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.mark.parametrize("jobs", [1, 3])
def test_results_keep_their_order_and_each_has_one_blas_thread(jobs):
    def late_if_early(number):
        time.sleep(0.01 * (3 - number))
        return number, blas_threads()

    with threadpool_limits(2), parallel.workers(jobs):
        before = blas_threads()
        assert parallel.each(late_if_early, range(3), threads=True) == [(n, {1}) for n in range(3)]
        assert blas_threads() == before


@pytest.mark.parametrize("error", [InputError, SystemExit])
def test_an_error_waits_for_the_items_in_hand_and_drops_the_rest(error):
    begun, ended, second_has_begun = [], [], threading.Event()

    def work(number):
        if number == 0:
            second_has_begun.wait()
            raise error("the first")
        begun.append(number)
        second_has_begun.set()
        time.sleep(0.1)
        ended.append(number)

    with parallel.workers(2), pytest.raises(error, match="the first"):
        parallel.each(work, range(500), threads=True)
    assert sorted(begun) == sorted(ended) and 0 < len(ended) < 499


def test_ctrl_c_waits_for_the_items_that_threads_have_in_hand():
    ended, second_has_begun = [], threading.Event()

    def work(number):
        if number == 0:
            second_has_begun.wait()
            return
        second_has_begun.set()
        time.sleep(0.1)
        ended.append(number)

    meanwhile = parallel.meanwhile(work, range(2), threads=True)
    with parallel.workers(2), pytest.raises(KeyboardInterrupt), meanwhile as results:
        next(results)
        raise KeyboardInterrupt
    assert ended == [1]


def test_only_a_lone_item_has_the_cores_for_its_own_parts():
    with parallel.workers(3):
        assert parallel.each(lambda _: parallel.cores(), "a", threads=True) == [3]
        assert parallel.each(lambda _: parallel.cores(), "ab", threads=True) == [1, 1]


@pytest.mark.parametrize("jobs", [0, -2, 1.5, "2", None])
def test_jobs_that_are_no_count_of_cores_are_refused(jobs):
    with pytest.raises(InputError, match="number of cores"), parallel.workers(jobs):
        pass


@pytest.mark.filterwarnings("error")
def test_meanwhile_the_work_begins_unasked_and_an_error_in_the_block_stops_it(tmp_path):
    begun = tmp_path / "begun"

    def work(path):
        path.touch()
        time.sleep(600)

    with pytest.raises(KeyError), parallel.workers(2), parallel.meanwhile(work, [begun]):
        deadline = time.monotonic() + 60
        while not begun.exists():
            assert time.monotonic() < deadline
            time.sleep(0.05)
        raise KeyError
