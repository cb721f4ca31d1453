"""The record of what each of a day's published files was made from.

A file counts only while it is the very one that was recorded, under the decisions that stand now. So a picture that
comes back from an old backup, with a visitor in it who has since been withdrawn, is neither served nor copied.
"""

import datetime as dt
import json
import os
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from installation.archive import moderation
from installation.archive.folder import Archive
from installation.files import replacing
from installation.model import Moderation

RECORD = ".sources.json"
WORKBENCH = ".making"  # in the archive; each file is made in a folder there whose name begins with its date
FOLDERS_NOTE = "published-to"  # the static sites that were made of an archive
SAMPLE_BYTES = 65_536  # with a file's size, its end tells it from any other version


@dataclass(frozen=True)
class Provenance:
    """A file is up to date while both parts are. One that only lacks `detail` will do for a short while."""

    essence: str
    detail: str = ""


def provenance_of(archive: Archive, date: dt.date, name: str) -> Provenance | None:
    """None if the file is missing, unrecorded, or does not count."""
    entry, path = _record(archive.published_folder(date)).get(name), archive.published_folder(date) / name
    if entry and entry[:2] == [fingerprint(path), digest_of_decisions(archive.moderation(date))]:
        return Provenance(*entry[2:])
    return None


def is_discredited(archive: Archive, date: dt.date, name: str) -> bool:
    """For files that cannot be made again. Those from version 1, or from a backup, have no record to contradict."""
    return name in _record(archive.published_folder(date)) and not provenance_of(archive, date, name)


def put_out(archive: Archive, date: dt.date, draft: Path, provenance: Provenance, decided: Moderation) -> Path | None:
    """Publish a file that was made under `decided`, unless a curator has taken something off since."""
    folder = archive.published_folder(date)
    with moderation.lock(archive.day_folder(date)):
        if digest_of_decisions(archive.moderation(date)) != digest_of_decisions(decided):
            return None
        folder.mkdir(exist_ok=True)
        entry = [fingerprint(draft), digest_of_decisions(decided), provenance.essence, provenance.detail]
        path = draft.replace(folder / draft.name)
        with replacing(folder / RECORD) as record:
            record.write_text(json.dumps({**_record(folder), draft.name: entry}))
    return path


def fingerprint(path: Path) -> str | None:
    with suppress(FileNotFoundError), path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        file.seek(max(size - SAMPLE_BYTES, 0))
        return f"{size} {zlib.crc32(file.read()):x}"
    return None


def digest(*facts: object) -> str:
    """Changes when the `facts` do, and gives none of them away."""
    return f"{zlib.crc32(repr(facts).encode()):x}"


def digest_of_decisions(decided: Moderation) -> str:
    return digest(sorted(decided.withdrawn), decided.clears)


def _record(folder: Path) -> dict[str, list[str]]:
    try:
        entries = json.loads((folder / RECORD).read_bytes()).items()
    except (OSError, ValueError, AttributeError):
        return {}
    return {name: entry for name, entry in entries if isinstance(entry, list) and len(entry) == 4}
