"""One BLAS thread while the package works.

Its matrices are small. On them a thread pool gains nothing, and on a busy machine it loses a
factor of several. To use more cores, pass `learn` an executor.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController

_controller, _limited = cache(ThreadpoolController), Lock()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, and only the thread that set it can lift it. So one call
    owns it at a time, and calls within or beside that one leave it alone."""
    if not _limited.acquire(blocking=False):
        yield
        return
    try:
        with _controller().limit(limits=1, user_api="blas"):
            yield
    finally:
        _limited.release()
