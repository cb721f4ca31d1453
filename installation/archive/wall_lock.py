"""The lock that keeps a second wall out of an archive."""

import errno
from contextlib import suppress
from pathlib import Path

from installation.errors import Problem

LOCK = "wall.lock"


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
