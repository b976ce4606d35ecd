"""JSON replies, typed as PuppetDB's clients expect."""

import orjson
from fastapi import Response

from bunraku_pdb.jsontext import dumps

JSON_TYPE = "application/json;charset=utf-8"


def json_reply(value: object, status: int = 200, *, pretty: bool = False) -> Response:
    return Response(dumps(value, orjson.OPT_INDENT_2 if pretty else 0), status, media_type=JSON_TYPE)


def error_reply(message: str, status: int) -> Response:
    return json_reply({"error": message}, status)
