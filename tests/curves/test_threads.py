import os
import subprocess
import sys

# In a process of its own, where no other limit on the threads is in force.
PROGRAM = """
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threadpoolctl import threadpool_info
import gptraj_nb as gt
from gptraj_nb.threads import one_blas_thread

def counts():
    return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]

before, entered, left = counts(), threading.Barrier(2), threading.Event()

def first_in_first_out():
    with one_blas_thread():
        assert set(counts()) == {1}
        entered.wait()
        entered.wait()
    left.set()

with ThreadPoolExecutor(2) as pool:
    first = pool.submit(first_in_first_out)
    entered.wait(10)
    with one_blas_thread():
        entered.wait(10)
        left.wait(10)
    first.result()
    assert counts() == before
    gt.learn(gt.datasets.fan(count=1500), executor=pool)
with suppress(ValueError):
    gt.fit_gp([1], [1])
assert counts() == before
"""


def test_the_blas_thread_count_is_restored_after_threads_and_errors():
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", PROGRAM], env=environment, check=True, timeout=120)
