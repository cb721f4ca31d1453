"""Reading what a request asks for. Whatever is wrong with it becomes a 4xx in words."""

import datetime as dt
from typing import Annotated, TypeVar

from pydantic import Field, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request

from installation.tomlfile import Table

MAX_BODY_BYTES = 100_000  # a palette of 200 colours takes 3,000

Date = Annotated[dt.date, Field(ge=dt.date(1971, 1, 1), lt=dt.date(2999, 1, 1))]
Asked = TypeVar("Asked", bound=Table)


async def body(request: Request, kind: type[Asked]) -> Asked:
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, "Send JSON, with the Content-Type application/json.")
    received = bytearray()
    async for chunk in request.stream():
        received += chunk
        if len(received) > MAX_BODY_BYTES:
            raise HTTPException(413, f"A request may have {MAX_BODY_BYTES:,} bytes at most.")
    try:
        return kind.model_validate_json(received)
    except ValidationError as error:
        raise _refusal(error) from None


def query(request: Request, kind: type[Asked]) -> Asked:
    """Parameters that are not ours, such as those that shared links gather, are ignored."""
    try:
        return kind.model_validate(
            {key: text for key, text in request.query_params.items() if key in kind.model_fields}
        )
    except ValidationError as error:
        raise _refusal(error) from None


def _refusal(error: ValidationError) -> HTTPException:
    """Our own checks speak to curators and need no key in front."""
    first = error.errors()[0]
    if first["type"] == "value_error":
        return HTTPException(422, f"{first['ctx']['error']}.")
    return HTTPException(422, f"{'.'.join(map(str, first['loc'])) or 'The request'}: {first['msg']}.")


def date_in_path(request: Request) -> dt.date:
    try:
        return dt.date.fromisoformat(request.path_params["date"])
    except ValueError:
        raise HTTPException(404, "That is not a date. Write it like 2027-01-04.") from None
