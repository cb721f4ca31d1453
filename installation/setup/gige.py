"""Whether this machine's network suits a GigE camera. Only Linux's own settings are read; nothing is sent."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

SYSTEM = Path("/")
ROOMY_BUFFER = 2**21  # bytes; one whole 2 MP picture
JUMBO_MTU = 8192


def gige_findings(packet_size: int | None) -> Iterator[tuple[Literal["ok", "note", "FAIL"], str]]:
    buffer = int((SYSTEM / "proc/sys/net/core/rmem_max").read_text())
    if buffer >= ROOMY_BUFFER:
        yield "ok", f"Socket buffers may hold {buffer:,} bytes (net.core.rmem_max)."
    else:
        advice = f"Write net.core.rmem_max={16 * ROOMY_BUFFER} into /etc/sysctl.d/wall.conf, and run `sysctl --system`."
        yield "note", f"Socket buffers of {buffer:,} bytes lose a GigE camera's pictures. {advice}"
    links = {mtu.parent.name: int(mtu.read_text()) for mtu in sorted(SYSTEM.glob("sys/class/net/*/mtu"))}
    links.pop("lo", None)
    told = f"The MTU is {', '.join(f'{mtu} on {name}' for name, mtu in links.items()) or 'unknown'}."
    largest = max(links.values(), default=0)
    if packet_size and packet_size > largest > 0:
        yield "FAIL", f"{told} camera.packet_size is {packet_size}, so no packet arrives. Raise the MTU, or lower it."
    elif largest < JUMBO_MTU:
        yield "note", f"{told} For a GigE camera, set its link's to 9000, and camera.packet_size to {JUMBO_MTU}."
    else:
        yield "ok", told
