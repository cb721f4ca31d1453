"""The console's secret.

The browser sends it in a header of our own with every request, and never in a cookie. So a page of another site has
nothing to ride on, whatever name it gives our address, and it does not matter whom a proxy makes look local.
"""

import logging
import os
import secrets
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from starlette.exceptions import HTTPException
from starlette.requests import Request

from installation import tomlfile
from installation.errors import Problem

if TYPE_CHECKING:  # `status` and `init` use this module, and need none of the wall's libraries
    from installation.web.wall import Wall

log = logging.getLogger(__name__)

HEADER = "X-Console-Secret"
MIN_LENGTH = 12  # a lock-out would let strangers shut curators out, so length alone has to defeat guessing


class Secret:
    """That in the site's secret file, which is made if it is absent; without one, a secret for this run."""

    def __init__(self, wall: "Wall", site_file: Path | None) -> None:
        self._wall = wall
        self._for_this_run: str | None = secrets.token_urlsafe(12)
        if site_file:
            try:
                create_secret(wall.site.web.secret_file)
                self._for_this_run = None
            except OSError as error:
                log.warning("Cannot write the console's secret to %s: %s.", error.filename, error.strerror)

    @property
    def whereabouts(self) -> str:
        if self._for_this_run:
            return f"secret for this run: {self._for_this_run}"
        return f"the secret is in {self._wall.site.web.secret_file}"

    def require(self, request: Request) -> None:
        if request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
            raise HTTPException(403, "Another site cannot use this console.")
        if not secrets.compare_digest(unquote(request.headers.get(HEADER, "")).strip().encode(), self._read().encode()):
            raise HTTPException(401, "That is not this wall's secret.")

    def _read(self) -> str:
        """Read for each request, so that changing the file shuts out everyone who knew the old secret."""
        try:
            secret = self._for_this_run or tomlfile.read_text(self._wall.site.web.secret_file).strip()
        except Problem:
            secret = ""
        if len(secret) < MIN_LENGTH:
            raise HTTPException(403, f"The console is locked: the secret file needs {MIN_LENGTH} characters or more.")
        return secret


def create_secret(path: Path) -> None:
    if not path.exists():
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            file.write(secrets.token_urlsafe(18) + "\n")
