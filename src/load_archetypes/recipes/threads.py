"""Hold numerical libraries to one thread.

They round differently with other thread counts and layouts magnify the last bit, so this is what
makes a fit repeat in any process. Parallelism comes from running many fits at once.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache

import scipy.linalg  # noqa: F401  (its BLAS must be loaded before the controller looks for it)
from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)


def one_blas_thread() -> AbstractContextManager:
    return _controller().limit(limits=1, user_api="blas")


@contextmanager
def one_numba_thread() -> Iterator[None]:
    import numba

    before = numba.get_num_threads()
    numba.set_num_threads(1)
    try:
        yield
    finally:
        numba.set_num_threads(before)
