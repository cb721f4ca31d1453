"""`withdraw`, `clear` and `erase`: a curator's decisions."""

import datetime as dt
from typing import TYPE_CHECKING, Annotated

import typer

from installation.cli.options import DataOption, DateArgument, SiteOption, counted, open_archive
from installation.errors import Problem

if TYPE_CHECKING:
    from installation.archive.folder import Archive
    from installation.config import Site

StartOption = Annotated[
    str | None,
    typer.Option("--from", metavar="TIME", help="Withdraw everyone on the floor from this time, like 14:30."),
]
EndOption = Annotated[str | None, typer.Option("--to", metavar="TIME", help="And up to this one. [default: now]")]
MinutesOption = Annotated[
    int | None,
    typer.Option("--withdraw", metavar="MINUTES", min=1, max=1500, help="Also withdraw the last minutes of walking."),
]


def withdraw(
    date: DateArgument = "today",
    track: Annotated[int | None, typer.Argument(metavar="TRACK", help="Without it, list the day's drawings.")] = None,
    start: StartOption = None,
    end: EndOption = None,
    undo: Annotated[bool, typer.Option("--undo", help="Put the track, or the span of time, back.")] = False,
    site: SiteOption = None,
    data: DataOption = None,
) -> None:
    """Take a track, or a span of time, off the wall and out of all that is published."""
    if date.isdecimal():
        raise Problem(f"Name the day before the track, as in `leave-a-trace withdraw today {date}`.")
    if (start or end) and (track is not None or not start):
        raise Problem("Give either a track, or a span of time as in `withdraw today --from 14:30 --to 14:40`.")
    settings, archive = open_archive(site, data)
    day = archive.resolve(date)
    if start:
        _withdraw_span(archive, settings, day, start, end, undo)
    elif track is not None:
        archive.withdraw(day, track, undo=undo)
        print(f"Track {track} of {day} is {'back' if undo else 'withdrawn'}.")
    elif undo:
        raise Problem(f"Name the track to put back, as in `leave-a-trace withdraw {day} 17 --undo`.")
    else:
        return _list_drawings(archive, day, settings.calendar.zone)
    _update_backup(archive, settings, day)
    _update_static_sites(archive, settings)


def clear(
    minutes: MinutesOption = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take back the day's latest wipe.")] = False,
    site: SiteOption = None,
    data: DataOption = None,
) -> None:
    """Wipe the wall. The film, the gallery and the downloads keep the lines, unless they are withdrawn too."""
    if undo and minutes:
        raise Problem("--undo takes back the wipe together with what it withdrew, so leave out --withdraw.")
    settings, archive = open_archive(site, data)
    date = archive.today()
    if undo:
        archive.undo_clear(date)
        print(f"The latest wipe of {date} is undone.")
        if archive.moderation(date).clears:
            print("An earlier wipe still stands.")
    elif (t := archive.clear(date)) is None:
        return print(f"Nothing is drawn on {date} yet.")
    else:
        print(f"The wall of {date} is cleared.")
        if minutes:
            count = archive.withdraw_span(date, (t - 60 * minutes, t))
            print(f"{counted(count, 'track')} withdrawn.")
        else:
            print("The film still shows those lines. To take the last 10 minutes out of it too, add --withdraw 10.")
    _update_backup(archive, settings, date)
    _update_static_sites(archive, settings)


def erase(
    date: DateArgument,
    track: Annotated[int, typer.Argument(metavar="TRACK", help="Its number, as the console or `withdraw` shows it.")],
    site: SiteOption = None,
    data: DataOption = None,
) -> None:
    """Remove a track for good: from the store, the backup and all that is published. There is no undo."""
    from installation.archive import erasure
    from installation.archive.backup import backup_of, share_decisions
    from installation.archive.folder import Archive

    settings, archive = open_archive(site, data)
    day = archive.resolve(date)
    backup = settings.archive.backup
    erasure.erase(archive, day, track, Archive(backup) if backup else None)
    print(f"Track {track} of {day} is erased from {archive.folder}.")
    if (heading := archive.heading(day)) and heading.expired:
        print("The day's tracks had expired, so its pictures and film are deleted and cannot be made again.")
    try:
        if backup:
            share_decisions(archive, copy := backup_of(archive, backup), day)
            if copy.day_folder(day).is_dir():
                print(f"It is erased from the backup in {backup} too.")
            else:  # as under the mount point of a disk that is not there
                print(f"The backup in {backup} has no copy of that day. If it should, mount its disk and erase again.")
    except (Problem, OSError) as error:
        raise Problem(f"The backup may still hold it. {error} Then run this command again.") from None
    finally:
        _update_static_sites(archive, settings)


def _update_backup(archive: "Archive", site: "Site", day: dt.date) -> None:
    """At once, since the wall may be off, and the day may be restored from the backup before it starts again."""
    from installation.archive.backup import backup_of, share_decisions

    try:
        if site.archive.backup:
            share_decisions(archive, backup_of(archive, site.archive.backup), day)
    except (Problem, OSError) as error:
        print(f"The backup gets this decision only when the wall next reaches it. {error}")


def _update_static_sites(archive: "Archive", site: "Site") -> None:
    """Take what was decided to every folder that the archive was published to. The wall may be off."""
    from installation.pages.static_site import is_published_to, publish, retract_from_sites

    try:
        if (own := site.web.publish_folder) and is_published_to(archive, own):
            publish(archive, site, own)
    finally:
        for folder in retract_from_sites(archive, site):
            print(f"The pages in {folder} have changed. If your web server has a copy of them, renew it.")


def _withdraw_span(archive: "Archive", site: "Site", day: dt.date, start: str, end: str | None, undo: bool) -> None:
    from installation.archive.lookup import typed_span

    span = typed_span(archive, day, start, end, site.calendar)
    if not undo:
        count = archive.withdraw_span(day, span)
        print(f"{counted(count, 'track')} of {day} withdrawn." if count else "Nobody was on the floor then.")
        return
    before = archive.moderation(day)
    if not (spans := [each for each in before.spans if span[0] <= int(each[0]) and int(each[1]) <= span[1]]):
        raise Problem(f"No span within that time is withdrawn. `leave-a-trace withdraw {day}` lists them.")
    for each in spans:
        archive.undo_span(day, each)
    count = len(before.withdrawn - archive.moderation(day).withdrawn)
    print(f"{counted(count, 'track')} of {day} put back.")


def _list_drawings(archive: "Archive", day: dt.date, zone: dt.tzinfo) -> None:
    def between(start: float, end: float) -> str:
        return " to ".join(f"{dt.datetime.fromtimestamp(t, zone):%H:%M:%S}" for t in (start, end))

    overview = archive.overview(day)
    drawings, decided = overview.drawings, overview.moderation
    print(f"{day}: {counted(len(drawings), 'drawing')}")
    for drawing in drawings:
        partners = "".join(f"  with track {id}" for id in drawing.parts if id != drawing.track_id)
        state = "  withdrawn" * drawing.withdrawn
        print(f"track {drawing.track_id:<7} {between(drawing.t_start, drawing.t_end)}{partners}{state}")
    for track_id in sorted(decided.withdrawn.difference(*(drawing.parts for drawing in drawings))):
        print(f"track {track_id:<7} {'no drawing':<20}  {'erased' if track_id in decided.erased else 'withdrawn'}")
    for span in decided.spans:
        print(f"{'everyone':<13} {between(*span)}  withdrawn")
    if archive.unsaved():
        print("The newest tracks are not listed, since they wait for the disk. Withdraw them with --from.")
