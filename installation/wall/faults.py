"""What can be wrong with the wall. Each fault has a code, and a sentence for the public that names no path or host."""

from dataclasses import dataclass

PUBLIC_WORDS = {
    "camera_lost": "{Camera} sends no pictures.",
    "camera_frozen": "{Camera} sends the same picture over and over.",
    "camera_knocked": "{Camera} has been knocked.",
    "camera_misfit": "{Camera} sends pictures that do not fit its calibration.",
    "camera_slow": "{Camera} is tracked at too few frames a second to follow a walker.",
    "camera_notice": "{Camera} finds nobody just now: it is too dark or too bright, or not yet calibrated.",
    "camera_flooded": "{Camera} sends packets that are dropped: too many, or unusable ones.",
    "camera": "A camera or its footage has given trouble.",
    "latency": "The lines come late: the wall cannot keep up with its cameras.",
    "screen": "The screen takes no pictures. Check that it is on; tracking and recording go on.",
    "disk": "The archive's disk is nearly full. Make room on it.",
    "archive": "The archive could not be written or read.",
    "routine": "One of the archive's routines has failed, such as the backup or a day's picture.",
    "site_file": "{name} has a mistake. The wall keeps its last good settings, but would not start again.",
    "restart": "Some saved settings take effect only at the next start.",
    "palette": "The palette {name} has a mistake.",
    "output": "A receiver of the live outputs cannot be reached.",
    "alert": "A heartbeat or an alert could not be delivered.",
    "other": "The wall has written a warning to its log.",
}


@dataclass(frozen=True)
class Fault:
    code: str
    name: str = ""  # of the file without its folder, or of the camera if there are several
    detail: str = ""  # for whoever has the console's secret; it may name paths and hosts

    @property
    def topic(self) -> str:
        """What the fault is about. A camera that is lost, then frozen, then slow has one trouble, not three."""
        return f"{self.code.partition('_')[0]} {self.name}".strip()

    def words(self, private: bool) -> str:
        camera = f"Camera '{self.name}'" if self.name else "The camera"
        if not (private and self.detail):
            return PUBLIC_WORDS[self.code].format(name=self.name, Camera=camera)
        return f"{camera}: {self.detail}" if self.name and self.code.startswith("camera") else self.detail
