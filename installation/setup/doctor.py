"""Is this machine ready to be the wall? Each check uses the wall's own parts, and says how to mend what it finds."""

import datetime as dt
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

from installation import clock
from installation.archive.folder import ROOM_FOR_TRACKS
from installation.archive.lookup import archive_of
from installation.archive.wall_lock import is_locked
from installation.config import NamedCamera, Site, names_a_file, names_a_tracker, names_the_demo
from installation.detection import light
from installation.detection.picture import size_of
from installation.errors import Problem
from installation.formats.track_files import is_track_file, read_tracks
from installation.geometry.calibration import check_in_picture
from installation.geometry.rig import CameraGeometry
from installation.model import Floor, Image, Scene, Track
from installation.osc.receiver import SILENCE_SECONDS, Receiver
from installation.render.painter import Painter
from installation.render.screen import Headless
from installation.render.window import Window, has_display, monitor_sizes
from installation.scene import styles
from installation.scene.days import date_of
from installation.scene.palettes import palette_files, palette_folder, read_palette
from installation.setup.gige import gige_findings
from installation.setup.snapshot import one_picture
from installation.sources.opening import is_live
from installation.wall import status
from installation.wall.site_check import check_site

ROOMY_BYTES = 20 * 10**9  # below this, pictures and films will soon start to yield to tracks
TRIAL_SIZE = (320, 180)
DITHER_LEVELS = 4  # a blank picture varies by less

Level = Literal["ok", "note", "FAIL"]  # a note leaves the wall able to run
Findings = Iterator[tuple[Level, str]]


@dataclass(frozen=True)
class Finding:
    subject: str
    level: Level
    text: str


class Doctor:
    def __init__(self, site: Site, source: str | None = None, data: Path | None = None) -> None:
        self._archive = archive_of(site, data)
        self._wall_is_running = is_locked(self._archive.folder)
        self._held = [camera.source for camera in site.all_cameras] if self._wall_is_running else []
        if source:
            trial = site.all_cameras[0].model_copy(update={"source": source})
            site = site.with_cameras([trial], site.floor.area)
        self._site = site
        self._pictures: dict[str, Image] = {}

    def examine(self) -> Iterator[Finding]:
        for subject, prefix, check in self._checks():
            try:
                yield from (Finding(subject, level, prefix + text) for level, text in check())
            except Problem as problem:
                yield Finding(subject, "FAIL", f"{prefix}{problem}")
            except OSError as error:
                yield Finding(subject, "FAIL", f"{error.filename}: {error.strerror}. Check the path and its owner.")

    def _checks(self) -> Iterator[tuple[str, str, Callable[[], Findings]]]:
        """Each with its subject, and the camera's name if there are several."""
        yield "OpenGL", "", self._gl
        yield "Display", "", self._display
        for camera in self._site.all_cameras:
            prefix = f"{camera.name}: " if len(self._site.all_cameras) > 1 else ""
            yield "Camera", prefix, partial(self._camera, camera)
            if camera.source.lower().startswith("basler"):
                yield "Network", prefix, partial(gige_findings, camera.packet_size)
            yield "Calibration", prefix, partial(self._calibration, camera)
        yield "Palettes", "", self._palettes
        yield "Settings", "", self._settings
        yield "Disk", "", self._disk
        yield "Time zone", "", self._time

    def _gl(self) -> Findings:
        line = Track(1, np.arange(11.0), np.linspace((0, 0), (10, 5), 11))
        style = styles.Stylist(Site()).style(dt.date(2000, 1, 2))
        with Headless(TRIAL_SIZE) as screen:
            painter = Painter(screen)
            painter.show(Scene(style, Floor.around([line]), [line]), 10)
            painter.paint(10)
            picture = np.asarray(painter.picture())
        if np.ptp(picture, axis=(0, 1)).max() <= DITHER_LEVELS:
            yield "FAIL", f"{screen.renderer} leaves the picture blank. Update the graphics driver."
        elif screen.is_software:
            advice = "To use a graphics card, install its driver and add this user to the groups video and render."
            yield "note", f"{screen.renderer} draws on the processor, which works. {advice}"
        else:
            yield "ok", f"{screen.renderer} draws."

    def _display(self) -> Findings:
        if not has_display():
            yield "note", "There is none, so the wall would run headless. For this machine's screen, set DISPLAY=:0."
            return
        if not self._wall_is_running:  # or visitors would see the trial
            Window(TRIAL_SIZE).close()
        sizes = [f"{width}x{height}" for width, height in monitor_sizes()]
        wanted = self._site.display.monitor
        if wanted >= len(sizes):
            advice = "Switch it on, or correct display.monitor, which counts from 0."
            yield "FAIL", f"Monitor {wanted} is not among the {len(sizes)} connected. {advice}"
        else:
            yield "ok", f"Monitor {wanted} shows {sizes[wanted]}."
        if _blanks():
            yield "note", "The screen blanks when nobody types. Run `xset s off -dpms` whenever the session starts."

    def _settings(self) -> Findings:
        check_site(self._site)
        yield "ok", "The wall would start with them."

    def _camera(self, camera: NamedCamera) -> Findings:
        source = camera.source
        if names_the_demo(source):
            yield "note", "The source is the simulated demo. Name a camera in camera.source, or try one with --source."
        elif is_live(source) and source in self._held:
            health = status.ask(self._site, self._archive.folder, None, with_secret=True)
            rates = {each["name"]: each["fps"] for each in health["cameras"]}
            rate = rates.get(camera.name, 0)
            others = tuple(f"Camera '{name}'" for name in rates if name != camera.name)
            problems = [problem for problem in health["problems"] if not problem.startswith(others)]
            told = f"The running wall holds it, and gets {rate:g} frames a second."
            yield "ok" if rate and not problems else "FAIL", " ".join([told, *problems])
        elif names_a_tracker(source):
            with Receiver(source) as receiver:
                receiver.wait_until_open()
                if (heard := receiver.take(SILENCE_SECONDS)) is None:
                    raise Problem(receiver.fault or f"No tracker is heard at {source}.")
            yield "ok", f"A tracker is heard at {source}. People that it sees: {len(heard.ids)}."
        elif names_a_file(source) and is_track_file(Path(source)):
            yield "ok", f"There is none: the source replays {len(read_tracks(Path(source)))} tracks."
        else:
            picture = self._pictures[camera.name] = one_picture(source, camera)
            width, height = size_of(picture)
            yield "ok", f"It sends {'colour' if picture.ndim == 3 else 'grey'} pictures of {width}x{height}."
            if complaint := light.complaint(picture):
                yield "note", complaint

    def _calibration(self, camera: NamedCamera) -> Findings:
        geometry = CameraGeometry.from_settings(camera, self._site.floor.area)
        if (picture := self._pictures.get(camera.name)) is not None:
            size = size_of(picture)
            check_in_picture(geometry.sized(size).image_points, size)
        if geometry.fit:
            yield "ok", geometry.fit.summary
        elif names_the_demo(camera.source):
            yield "ok", "The demo brings its own."
        elif len(self._site.all_cameras) > 1:
            yield "FAIL", "There is none, so this camera draws nothing. Mark four floor points in the console."
        else:
            yield "note", "There is none, so the scale comes from people's size. Mark four floor points in the console."

    def _palettes(self) -> Findings:
        folder = palette_folder(self._site)
        paths, readable = palette_files(folder).values(), 0
        for path in paths:
            try:
                palette = read_palette(path)
            except Problem as problem:
                yield "FAIL", str(problem)
                continue
            readable += 1
            yield from (("note", f"{path.name}: {warning}") for warning in styles.warnings(palette))
        if readable == len(paths):
            yield "ok", f"All {readable} in {folder} can be used."

    def _disk(self) -> Findings:
        archive, backup = self._archive.folder, self._site.archive.backup
        home = _writable_home(archive)
        free = shutil.disk_usage(home).free
        room = f"{free / 10**9:.1f} GB are free for the archive in {archive.absolute()}."
        if free >= ROOMY_BYTES:
            yield "ok", room
        else:
            advice = "Make room, or lower archive.keep_pictures_days."
            yield "FAIL" if free < ROOM_FOR_TRACKS else "note", f"{room} {advice}"
        if backup and not backup.parent.is_dir():
            yield "FAIL", f"{backup.parent} does not exist. Mount the backup disk, or correct archive.backup."
        elif backup and _writable_home(backup).stat().st_dev == home.stat().st_dev:
            yield "note", f"The backup {backup} is on the archive's own disk. Mount another disk there."

    def _time(self) -> Findings:
        calendar, now = self._site.calendar, clock.unix()
        try:
            zone = calendar.zone
        except (LookupError, ValueError):
            raise Problem('This machine has no usable zone. Set calendar.timezone, like "Europe/Berlin".') from None
        told = f"It is {dt.datetime.fromtimestamp(now, zone):%A %Y-%m-%d %H:%M} in {zone}"
        told += f", and the wall clears at {calendar.reset:%H:%M}."
        if calendar.timezone and "UTC" not in calendar.timezone:
            yield "ok", told
        else:
            yield "note", f'{told} Name the place\'s own zone in calendar.timezone, like "Europe/Berlin".'
        if (latest := next(self._archive.dates_before(), dt.date.min)) > date_of(now, calendar):
            advice = "If the clock is behind, run `timedatectl set-ntp true` and renew its battery."
            yield "note", f"The archive holds {latest}, which is in the future. {advice}"


def _blanks() -> bool:
    if not shutil.which("xset"):
        return False
    answer = subprocess.run(["xset", "q"], capture_output=True, text=True, check=False).stdout
    return bool(re.search(r"timeout: +[1-9]|DPMS is Enabled", answer))


def _writable_home(folder: Path) -> Path:
    """`folder`, or else the folder in which it would be made, having tried to write there."""
    home = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    try:
        with tempfile.TemporaryFile(dir=home, buffering=0) as trial:
            trial.write(b"trace")
    except OSError as error:
        advice = "Give it to the wall's user, make room, or name another folder under [archive]."
        raise Problem(f"Cannot write in {home}: {error.strerror}. {advice}") from None
    return home
