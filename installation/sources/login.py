"""Why a network camera refuses its login."""

import socket
from contextlib import suppress
from urllib.parse import urlsplit

from installation.errors import Problem

PLAIN_PORTS = {"rtsp": 554, "http": 80}
WAIT_SECONDS = 2.0


class LoginRefused(Problem):
    """Asking again soon does harm: cameras lock an address or an account after five failed logins."""


def refusal(name: str, url: str, status: str) -> LoginRefused:
    challenges = [line for line in _answer(url).lower().splitlines() if line.startswith("www-authenticate:")]
    if challenges and all("sha-256" in line or "sha-512" in line for line in challenges):
        return LoginRefused(f"{name} asks for a SHA-256 digest, which FFmpeg lacks. Set the camera's digest to MD5.")
    return LoginRefused(f"{name} refuses the login ({status}). Check the user name and password.")


def _answer(url: str) -> str:
    """What the camera says to a request without a login, which counts as no failed one. FFmpeg does not pass it on."""
    parts = urlsplit(url)
    if parts.scheme not in PLAIN_PORTS:
        return ""
    host, path = parts.netloc.rpartition("@")[2], parts.path or "/"
    start = f"DESCRIBE rtsp://{host}{path} RTSP/1.0" if parts.scheme == "rtsp" else f"GET {path} HTTP/1.0"
    with suppress(OSError, ValueError):
        address = parts.hostname, parts.port or PLAIN_PORTS[parts.scheme]
        with socket.create_connection(address, WAIT_SECONDS) as connection:
            connection.sendall(f"{start}\r\nCSeq: 1\r\nHost: {host}\r\n\r\n".encode())
            return connection.recv(4096).decode(errors="replace")
    return ""
