"""Lays out a language case, judges what it compiles to, and records stock's answer.

A case in cases/TOPIC.yaml has:
  name, manifest   required; the manifest is site.pp
  files            {path in the environment: text}
  facts            merged over facts.json
  node             the certname
  forge            true puts the Forge modules on the module path, and `newer` their newer releases
  builtin          beside forge: bunraku's built-in stdlib functions must give the same answer without the modules.
                   That needs nothing installed, so `make test` checks it.
  mentions         where the compile must fail: words that the error must contain. It must also name site.pp:LINE
                   wherever stock Puppet names a line of site.pp.

TOPIC.expected.json holds Puppet 7's answers, and Puppet 8's where they differ. A case runs as Puppet 8, which is
bunraku's default, and also as 7 where the two differ.
"""

import json
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from conformance.cases import Case, read_cases, read_recordings, recording_of
from conformance.catalogs import Job, Result, Version, catalog_difference, compile_with_stock
from conformance.tools import forge_modules

CASES = Path(__file__).with_name("cases")
_FACTS = json.loads(Path(__file__).with_name("facts.json").read_bytes())


def lay_out(case: Case, folder: Path, with_modules: bool = True) -> Job:
    fields = case.fields
    for name, text in {"manifests/site.pp": fields["manifest"], **fields.get("files", {})}.items():
        path = folder / "environments/production" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    facts = folder / "facts.json"
    facts.write_text(json.dumps(_FACTS | fields.get("facts", {})))
    modules = forge_modules(newer=fields["forge"] == "newer") if with_modules and fields.get("forge") else None
    return Job(fields.get("node", "web01.example.test"), facts, folder / "environments", modules)


def expectations(case: Case) -> dict[Version, Result]:
    recording = recording_of(case)
    if "8" in recording:
        return {7: recording["7"], 8: recording["8"]}
    return {8: recording["7"]}


def difference(expected: Result, actual: Result, mentions: Sequence[object] = ()) -> str | None:
    if "error" not in expected:
        return catalog_difference(expected, actual)
    if "error" not in actual:
        return f"it compiled, but must fail like: {expected['error']}"
    error = actual["error"]
    lines = re.findall(r"site\.pp, line: (\d+)", expected["error"])
    if lines and not any(re.search(rf"site\.pp(:|, line: ){line}\b", error) for line in lines):
        return f"the error does not name site.pp:{lines[-1]}: {error}"
    if absent := [word for word in mentions if str(word).lower() not in error.lower()]:
        return f"the error does not mention {absent}: {error}"
    return None


def record(cases: Sequence[Case]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        jobs = [lay_out(case, Path(scratch, str(index))) for index, case in enumerate(cases)]
        sevens = compile_with_stock(jobs, 7)
        eights = compile_with_stock(jobs, 8)
    topics = {case.recordings_file: read_recordings(case.recordings_file) for case in cases}
    for case, seven, eight in zip(cases, sevens, eights, strict=True):
        if "error" in eight:
            print(f"{case.id} is an error in Puppet 8: {eight['error']}")
        recording = {"7": seven, "8": eight} if difference(seven, eight) else {"7": seven}
        topics[case.recordings_file][case.name] = recording
    every_case = read_cases(CASES)
    for file, recordings in topics.items():
        names = [case.name for case in every_case if case.recordings_file == file and case.name in recordings]
        rows = [f"{json.dumps(name)}: {json.dumps(recordings[name], ensure_ascii=False)}" for name in names]
        file.write_text("{\n" + ",\n".join(rows) + "\n}\n", encoding="utf-8")
