"""Room that a running wall keeps on its disk, for the tracks of a day on which the disk is full."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

RESERVE_BYTES = 32_000_000  # a dozen real days
RESERVE_SHARES = 16  # given up one at a time, since whatever filled the disk may take what is freed
SHARES_FOR_THE_STOP = 8


class Reserve:
    """A file that takes up room while there is some, and gives it back in shares."""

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
