"""Check a study folder and hold it for one run."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from load_archetypes.errors import InputError

# A small study with its tracking needs about half of this; a disk that fills later stops the run.
MIN_FREE_MB = 100


@contextmanager
def held(folder: Path) -> Iterator[None]:
    """Hold the folder's lock. The operating system releases it if the run is killed."""
    lock = FileLock(folder / ".lock", blocking=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(
            f"Another run is using {folder}. Wait for it to end, or choose another folder."
        ) from None
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. Choose a folder that you may write to."
        ) from None
    try:
        _require_space(folder)
        yield
    finally:
        lock.release()


def _require_space(folder: Path) -> None:
    free_mb = shutil.disk_usage(folder).free / 1e6
    if free_mb < MIN_FREE_MB:
        raise InputError(
            f"The disk of {folder} is full: {free_mb:.0f} MB are free, and a study needs at least "
            f"{MIN_FREE_MB} MB. Free some space, or choose a folder on another disk."
        )
