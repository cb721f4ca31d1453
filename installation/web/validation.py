"""A request's path, query and body as checked values. Whatever is wrong with them becomes a 4xx in plain words."""

import datetime as dt
from typing import Annotated, TypeVar

from pydantic import Field, ValidationError
from starlette.convertors import Convertor, register_url_convertor
from starlette.exceptions import HTTPException
from starlette.requests import Request

from installation.tomlfile import Table, in_words

AskedDate = Annotated[dt.date, Field(ge=dt.date(1971, 1, 1), lt=dt.date(2999, 1, 1))]
T = TypeVar("T", bound=Table)


class DateConvertor(Convertor[dt.date]):
    """For `{name:date}` in a route."""

    regex = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"

    def convert(self, value: str) -> dt.date:
        try:
            return dt.date.fromisoformat(value)
        except ValueError:
            raise HTTPException(404) from None


class NumberConvertor(Convertor[int]):
    """For `{name:number}`. Starlette's `int` takes any length, and Python refuses to read thousands of digits."""

    regex = "[0-9]{1,15}"

    def convert(self, value: str) -> int:
        return int(value)


register_url_convertor("date", DateConvertor())
register_url_convertor("number", NumberConvertor())


async def validated(request: Request, kind: type[T]) -> T:
    """The query of a GET, or else the JSON body."""
    try:
        if request.method in ("GET", "HEAD"):
            return kind.model_validate(dict(request.query_params))
        if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
            raise HTTPException(415, "Send JSON, with the Content-Type application/json.")
        return kind.model_validate_json(await request.body())
    except ValidationError as error:
        first = error.errors()[0]
        if first["type"] == "value_error":  # our own checks speak to curators, and need no key in front
            raise HTTPException(422, f"{first['ctx']['error']}.") from None
        raise HTTPException(422, f"{in_words(first, kind)}.") from None
