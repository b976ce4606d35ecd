"""Compiling a catalog with bunraku or with stock Puppet, and comparing the two."""

import json
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal

import orjson

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import for_agent
from bunraku_compiler.compiler import Compiler
from bunraku_compiler.request import Node
from bunraku_compiler.settings import CompilerSettings
from conformance.differences import first_difference
from conformance.tools import CONFORMANCE, isolating, puppet8
from support import BUNRAKU

Version = Literal[7, 8]
# Either {"error": message}, or what `essence` keeps of a catalog.
Result = dict[str, Any]


@dataclass(frozen=True)
class Job:
    """One node to compile, in the environment `production`."""

    node: str
    facts: Path
    environmentpath: Path
    basemodulepath: Path | None = None


def compile_with_stock(jobs: Sequence[Job], version: Version) -> list[Result]:
    library = ["-I", str(puppet8() / "lib")] if version == 8 else []
    requests = [{name: str(value or "") for name, value in vars(job).items()} for job in jobs]
    output = subprocess.check_output(
        [*isolating(), "ruby", "-W0", *library, CONFORMANCE / "stock_compile.rb"],
        input="".join(json.dumps(request) + "\n" for request in requests).encode(),
    )
    head, *results = map(json.loads, output.splitlines())
    if head["major"] != version:
        raise RuntimeError(f"Puppet {version} was wanted, and Puppet {head['major']} answered")
    return [essence(result, job) for result, job in zip(results, jobs, strict=True)]


def compile_in_process(job: Job, version: Version) -> Result:
    settings = CompilerSettings(
        environmentpath=(job.environmentpath,),
        basemodulepath=(job.basemodulepath,) if job.basemodulepath else (),
        puppet_version=version,
        deploy_settle=timedelta(),
    )
    compiler = Compiler(settings)
    try:
        compiled = compiler.compile(Node(name=job.node, facts=json.loads(job.facts.read_bytes())))
    except BunrakuError as error:
        return essence({"error": str(error)}, job)
    finally:
        compiler.close()
    return essence({"catalog": json.loads(orjson.dumps(for_agent(compiled.catalog)))}, job)


def compile_by_command(job: Job, version: Version) -> Result:
    command: list[str | Path] = [BUNRAKU, "compile", job.node, "--puppet-version", str(version), "--show-sensitive"]
    command += ["--facts", job.facts, "--environmentpath", job.environmentpath]
    if job.basemodulepath:
        command += ["--basemodulepath", job.basemodulepath]
    run = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", timeout=120)
    if run.returncode == 0:
        return essence({"catalog": json.loads(run.stdout)}, job)
    if run.returncode == 1 and run.stderr.strip() and "Traceback (most recent" not in run.stderr:
        return essence({"error": run.stderr.strip()}, job)
    raise RuntimeError(f"bunraku compile crashed with status {run.returncode}:\n{run.stderr}")


def essence(result: dict[str, Any], job: Job) -> Result:
    """What an agent acts on, with this machine's folders named by placeholders."""
    if "catalog" in result:
        catalog = result["catalog"]
        result = {
            "resources": {
                f"{resource['type']}[{resource['title']}]": {
                    "parameters": resource.get("parameters", {}),
                    "sensitive_parameters": sorted(resource.get("sensitive_parameters", [])),
                    "exported": resource["exported"],
                    "tags": sorted(resource["tags"]),
                }
                for resource in catalog["resources"]
                if (resource["type"], resource["title"]) != ("Class", "Settings")
            },
            "resource_count": len(catalog["resources"]),
            "edges": sorted(f"{edge['source']} > {edge['target']}" for edge in catalog["edges"]),
            "classes": sorted(catalog["classes"]),
        }
    text = json.dumps(result).replace(str(job.environmentpath), "<environmentpath>")
    if job.basemodulepath:
        text = text.replace(str(job.basemodulepath), "<basemodulepath>")
    return dict(json.loads(text))


def catalog_difference(expected: Result, actual: Result) -> str | None:
    """The first difference from an expected catalog. The order of resources counts, as agents apply in it."""
    if "error" in actual:
        return f"no catalog: {actual['error']}"
    if expected["resources"].keys() == actual["resources"].keys():
        for position, (wanted, got) in enumerate(zip(expected["resources"], actual["resources"], strict=True)):
            if wanted != got:
                return f"resource {position} is {got}, expected {wanted}"
    return first_difference(expected, actual)
