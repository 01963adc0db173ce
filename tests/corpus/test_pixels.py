from concurrent.futures import ThreadPoolExecutor

import cv2

from eigenlips.corpus.pixels import one_thread


def test_only_the_main_thread_changes_opencvs_threads():
    def threads_within():
        with one_thread():
            return cv2.getNumThreads()

    before = cv2.getNumThreads()
    cv2.setNumThreads(3)
    try:
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(threads_within).result() == 3
        assert threads_within() == 1
        assert cv2.getNumThreads() == 3
    finally:
        cv2.setNumThreads(before)
