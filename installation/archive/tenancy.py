"""What a running wall holds in its archive: the lock that keeps a second wall out, and room for a full disk."""

import errno
import os
import shutil
from contextlib import suppress
from pathlib import Path

from installation.errors import Problem

LOCK = "wall.lock"
RESERVE_BYTES = 32_000_000  # a dozen real days
RESERVE_SHARES = 16  # given up one at a time, since whatever filled the disk may take what is freed
SHARES_FOR_THE_STOP = 8


class WallLock:
    """The lock ends with the process, however that ends."""

    def __init__(self, folder: Path) -> None:
        from filelock import FileLock  # slow to import

        self._path = folder / LOCK
        self._lock = FileLock(self._path, mode=0o666, thread_local=False, blocking=False, preserve_lock_file=True)
        self._inode: int | None = None

    @property
    def held(self) -> bool:
        """No longer once the folder has been moved or replaced, since a second wall would find no lock there."""
        with suppress(OSError):
            return self._path.stat().st_ino == self._inode
        return False

    def take(self) -> None:
        """On a read-only disk there is nothing to lock, or to protect, so the lock is then not `held`."""
        self.release()
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
            self._inode = self._path.stat().st_ino
        except TimeoutError:
            raise Problem(f"Another wall is already running on {self._path.parent}. Stop it first.") from None
        except OSError as error:
            if not self._path.parent.is_dir() or error.errno not in (errno.EROFS, errno.EACCES, errno.ENOSPC):
                reason = error.strerror
                raise Problem(f"Cannot use {self._path.parent} as the archive: {reason}. Check the path.") from None

    def release(self) -> None:
        self._inode = None
        self._lock.release()


def is_locked(folder: Path) -> bool:
    """Whether a wall is running on this archive."""
    if not (folder / LOCK).exists():
        return False
    lock = WallLock(folder)
    try:
        lock.take()
    except Problem:
        return True
    lock.release()
    return False


class Reserve:
    """A file that takes up room while there is some, so that tracks can have it when the disk is full."""

    def __init__(self, folder: Path) -> None:
        self.in_use = False
        self._path = folder / "reserve"

    def fill(self) -> None:
        """Only while the disk has as much again to spare."""
        with suppress(OSError):
            size = self._full_size()
            if shutil.disk_usage(self._path.parent).free >= 2 * size:
                self.in_use = False
                with self._path.open("ab") as file:
                    os.posix_fallocate(file.fileno(), 0, size)

    def give_some(self, stopping: bool) -> bool:
        """Free one share, and say whether there was one. Half of them are kept for when the wall stops."""
        with suppress(OSError):
            share, size = self._full_size() // RESERVE_SHARES, self._path.stat().st_size
            if size > (0 if stopping else share * SHARES_FOR_THE_STOP):
                os.truncate(self._path, max(size - share, 0))
                self.in_use = True
                return True
        return False

    def remove(self) -> None:
        with suppress(OSError):
            self._path.unlink()

    def _full_size(self) -> int:
        return min(RESERVE_BYTES, shutil.disk_usage(self._path.parent).total // 8) // RESERVE_SHARES * RESERVE_SHARES
