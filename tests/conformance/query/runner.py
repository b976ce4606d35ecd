"""Loads the data set into a store, asks it a query case, judges the answer, and records PuppetDB's.

cases/TOPIC.yaml maps a name to a case, which has:
  get or post   a path, under /pdb/query/v4 unless it starts with a slash
  query         sent in the URL or, for post, in the body
  params        sent beside the query
  body          sent in place of both
  headers       more request headers
  mask          {a key of the answer: a regular expression that its value need only match}
  stock         where PuppetDB has a bug: the equivalent request that it is asked instead

TOPIC.expected.json holds the recordings. They are compared exactly, except that:
- rows may come in any order unless the case orders them; so may tags, metrics and each `data` list but the logs;
- a hash is any 40 hex digits, and <report:web1-2> is the hash of that report, in cases and answers alike;
- <received> is a time of today, in PuppetDB's format; 2020-01-12 is yesterday, so that nothing can expire;
- times within resource_events are compared as instants, and other numbers than integers to 9 digits;
- corrective_change may be null or a boolean (PuppetDB discards it);
- an error needs only its status and some message, as {"error": ...} where the recording says so.
"""

import json
import re
import time
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from conformance.cases import Case, read_cases, read_recordings
from conformance.differences import first_difference
from conformance.query.dataset import commands
from conformance.query.store import Request, StoreClient, command_request, empty_store

CASES = Path(__file__).with_name("cases")
_JSON_TYPE = re.compile(r'application/json(;\s*charset="?utf-8"?)?', re.IGNORECASE)

Answer = dict[str, Any]


class LoadedStore:
    """A store that holds the data set. It turns the placeholders of a case into real values, and back."""

    def __init__(self, client: StoreClient) -> None:
        self._client = client
        today = datetime.now(UTC).date()
        self._real = {f"2020-01-{day:02}": str(today + timedelta(day - 13)) for day in range(1, 15)}
        submitted = _translate(commands(), self._real)
        for command in submitted:
            client.answer(command_request(command, secondsToWaitForCompletion=60))
        for report in self._reports_up_to(submitted[-1]["payload"]["configuration_version"]):
            self._real[f"<report:{report['configuration_version']}>"] = report["hash"]

    def _reports_up_to(self, last: str) -> Any:
        for _ in range(120):
            reports = self._client.answer(Request("GET", "/pdb/query/v4/reports"))
            if any(report["configuration_version"] == last for report in reports):
                return reports
            time.sleep(0.5)
        raise OSError("the last report of the data set never became visible")

    def ask(self, fields: dict[str, Any]) -> tuple[Answer, str]:
        """Sends a case. Gives the answer in the form of a recording, and as it came."""
        fields = _translate(fields, self._real)
        reply = self._client.send(_request(fields))
        text = reply.body.decode(errors="replace")
        answer: Answer = {"status": reply.status}
        if reply.status != 200:
            answer["message"] = bool(text.strip())
            if re.match(r'\{\s*"error"\s*:', text):
                answer["json_error"] = True
            return answer, text
        if not _JSON_TYPE.fullmatch(reply.headers.get("Content-Type", "")):
            raise ValueError(f"the Content-Type is {reply.headers.get('Content-Type')}")
        value = _translate(json.loads(text), {real: placeholder for placeholder, real in self._real.items()})
        for key, pattern in fields.get("mask", {}).items():
            if key in value and re.search(pattern, str(value[key])):
                value[key] = "<masked>"
        if "X-Records" in reply.headers:
            answer["total"] = reply.headers["X-Records"]
        kind = _kind_of_answer(fields, value)
        answer[kind] = _canonical(value, kind)
        return answer, text


def difference(expected: Answer, actual: Answer, text: str) -> str | None:
    if expected["status"] != actual["status"]:
        return f"expected status {expected['status']}, got {actual['status']}: {text:.300}"
    harmless = {"total", "json_error"} - expected.keys()
    return first_difference(expected, {key: value for key, value in actual.items() if key not in harmless})


def record(cases: Sequence[Case]) -> None:
    """It must run inside `isolated`."""
    topics = {case.recordings_file: read_recordings(case.recordings_file) for case in cases}
    with empty_store(stock=True) as server:
        store = LoadedStore(server.connect())
        for case in cases:
            answer, text = store.ask(case.fields | case.fields.get("stock", {}))
            if answer["status"] >= 500:
                raise SystemExit(f"PuppetDB crashes on {case.id}, so give the case a `stock` request: {text:.300}")
            topics[case.recordings_file][case.name] = answer
    every_case = read_cases(CASES)
    for file, recordings in topics.items():
        names = [case.name for case in every_case if case.recordings_file == file and case.name in recordings]
        entries = [f'  "{name}": {_with_a_line_for_each_row(recordings[name])}' for name in names]
        file.write_text("{\n" + ",\n".join(entries) + "\n}\n", encoding="utf-8")


def _with_a_line_for_each_row(answer: Answer) -> str:
    fields = []
    for key, value in answer.items():
        if value and isinstance(value, list):
            rows = ",".join(f"\n    {_json(row)}" for row in value)
            fields.append(f'"{key}": [{rows}]')
        else:
            fields.append(f'"{key}": {_json(value)}')
    return "{" + ", ".join(fields) + "}"


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _text(value: object) -> str:
    return value if isinstance(value, str) else _json(value)


def _translate(value: Any, table: Mapping[str, str]) -> Any:
    """The value with each key of the table replaced in all of its strings."""
    return json.loads(re.sub("|".join(map(re.escape, table)), lambda match: table[match[0]], json.dumps(value)))


def _path(fields: dict[str, Any]) -> str:
    path: str = fields["post" if "post" in fields else "get"]
    return path if path.startswith("/") else f"/pdb/query/v4/{path}".rstrip("/")


def _parameters(fields: dict[str, Any]) -> dict[str, Any]:
    query = {"query": fields["query"]} if "query" in fields else {}
    return {**query, **fields.get("params", {})}


def _request(fields: dict[str, Any]) -> Request:
    url = quote(_path(fields), safe="/%:?&=+")
    parameters = _parameters(fields)
    if "post" in fields:
        return Request("POST", url, _text(fields.get("body", parameters)).encode(), fields.get("headers"))
    if parameters:
        url += "?" + urlencode({key: _text(value) for key, value in parameters.items()})
    return Request("GET", url, headers=fields.get("headers"))


def _kind_of_answer(fields: dict[str, Any], value: object) -> str:
    if not isinstance(value, list):
        return "body"
    if re.search("order.by|ast_only", json.dumps(_parameters(fields))) or _path(fields).endswith("/logs"):
        return "ordered_rows"
    return "rows"


def _canonical(value: Any, key: str, parent: str = "") -> Any:
    """The value without what may differ between servers. `key` and `parent` are the keys that led to it."""
    if isinstance(value, dict):
        if key == "data" and parent == "resource_events" and isinstance(value.get("timestamp"), str):
            value = value | {"timestamp": datetime.fromisoformat(value["timestamp"]).astimezone(UTC).isoformat()}
        return {name: _canonical(value[name], name, key) for name in sorted(value)}
    if isinstance(value, list):
        items = [_canonical(item, key, parent) for item in value]
        return sorted(items, key=json.dumps) if key in ("rows", "tags", "data") and parent != "logs" else items
    if key in ("corrective_change", "latest_report_corrective_change") and isinstance(value, bool):
        return None
    if isinstance(value, float):
        return int(value) if value.is_integer() else float(f"{value:.9g}")
    if isinstance(value, str):
        value = re.sub(r"^[0-9a-f]{40}$", "<hash>", value)
        return re.sub(r"^2020-01-1[34]T\d\d:\d\d:\d\d\.\d{3}Z$", "<received>", value)
    return value
