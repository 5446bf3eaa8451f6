from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import gptraj_nb as gt
from gptraj_nb.threads import one_blas_thread
from samples import U, bends


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_the_thread_count_is_restored_after_work_on_many_threads():
    tracks = bends(12, (2000, 4000))
    with threadpool_limits(2), ThreadPoolExecutor(4) as pool:
        gt.learn(tracks, executor=pool)
        list(pool.map(lambda track: gt.learn([track]).predict(U), tracks))
        assert blas_threads() == {2}


def test_it_is_restored_after_an_error():
    with threadpool_limits(2):
        with pytest.raises(ValueError, match="two or more"), one_blas_thread():
            assert blas_threads() == {1}
            gt.fit_gp([1], [1])
        assert blas_threads() == {2}
