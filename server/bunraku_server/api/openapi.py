"""The parts of the OpenAPI document that FastAPI cannot derive, as bodies are read and written by hand."""

from typing import Any

from pydantic import BaseModel

from bunraku_catalog.wire import Json

STRING: Json = {"type": "string"}
INTEGER: Json = {"type": "integer"}
OBJECT: Json = {"type": "object"}
BINARY: Json = {"type": "string", "format": "binary"}
ENVIRONMENT: Json = {"type": "string", "pattern": "^[A-Za-z0-9_]+$", "examples": ["production"]}
NULLABLE_STRING: Json = {"type": ["string", "null"]}

Responses = dict[int | str, dict[str, Any]]


def record(optional: dict[str, Json] | None = None, /, **required: Json) -> Json:
    return {"type": "object", "properties": required | (optional or {}), "required": list(required)}


def array(items: Json) -> Json:
    return {"type": "array", "items": items}


def mapping(values: Json) -> Json:
    return {"type": "object", "additionalProperties": values}


def gives(summary: str, schema: Json, *kinds: str) -> Responses:
    return {200: {"description": summary, "content": {kind: {"schema": schema} for kind in kinds}}}


def gives_events(result: Json) -> Responses:
    progress = {"message": STRING, "compiling": STRING, "done": INTEGER, "total": INTEGER}
    summary = "One object a line: progress, or `{}` in a pause. The last has `result` or `error`."
    return gives(summary, record(progress | {"result": result, "error": STRING}), "application/x-ndjson")


def takes(schema: Json, kind: str) -> dict[str, Json]:
    return {"requestBody": {"required": True, "content": {kind: {"schema": schema}}}}


def takes_model(model: type[BaseModel]) -> dict[str, Json]:
    schema = model.model_json_schema()
    definitions = schema.pop("$defs", {})

    def inlined(part: Json) -> Json:
        if isinstance(part, list):
            return list(map(inlined, part))
        if not isinstance(part, dict):
            return part
        if "$ref" in part:
            return inlined(definitions[part["$ref"].rpartition("/")[2]])
        return {key: inlined(value) for key, value in part.items()}

    return takes(inlined(schema), "application/json")


_REFUSAL = {"application/json": {"schema": OBJECT}, "text/plain": {"schema": STRING}}
_FORM = "Under /puppet/ it is JSON with `message` and `issue_kind`; elsewhere it is mostly text."
ERRORS: Responses = {
    "4XX": {"description": f"A refusal that names its cause. {_FORM}", "content": _REFUSAL},
    "5XX": {"description": f"A failed compile (500), or a busy server or database (503). {_FORM}", "content": _REFUSAL},
}
