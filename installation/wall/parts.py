"""What a running wall is made of."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from installation.archive.recorder import Recorder
from installation.wall.display import Display
from installation.wall.loop import PipelineLoop
from installation.wall.pipeline import Pipeline
from installation.wall.poller import Poller
from installation.wall.settings import SettingsFiles

if TYPE_CHECKING:
    from installation.sensing.sensors import Sensors


@dataclass
class WallParts:
    files: SettingsFiles
    sensors: Sensors | None  # a replay has none
    pipeline: Pipeline
    recorder: Recorder
    loop: PipelineLoop
    poller: Poller
    display: Display
