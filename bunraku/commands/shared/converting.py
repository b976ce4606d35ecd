"""Turns puppet.conf into bunraku's settings, and says what has no counterpart."""

import dataclasses
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, get_args

from bunraku.commands.shared.puppet_conf import ROLES, Line, View, read_lines
from bunraku.settings import all_settings, checked
from bunraku_catalog.errors import BunrakuError

# These mean in bunraku what they mean in Puppet.
_ALIKE = {
    "server": "certname dns_alt_names environmentpath basemodulepath hiera_config autosign ca_ttl external_nodes "
    "trusted_external_command reports reporturl log_level".split(),
    "agent": "certname dns_alt_names server serverport server_list ca_server environment strict_environment_mode "
    "ssldir csr_attributes key_type waitforcert maxwaitforcert hostcert_renewal_interval crl_refresh_interval onetime "
    "runinterval splay splaylimit runtimeout usecacheonfailure use_cached_catalog report noop tags skip_tags "
    "ignoreschedules show_diff preprocess_deferred include_legacy_facts http_connect_timeout log_level "
    "prerun_command postrun_command logdest syslogfacility color summarize evaltrace write_catalog_summary lastrunfile "
    "classfile resourcefile agent_disabled_lockfile".split(),
}
_RENAMED = {"server": {}, "agent": {"masterport": "serverport", "http_read_timeout": "http_timeout"}}
# These only qualify another setting, or stand in one's value.
_QUALIFIERS = {"server": ("node_terminus", "codedir"), "agent": ("ca_port", "publicdir")}
_DEFAULTED = {
    "server": ("environmentpath", "basemodulepath", "hiera_config", "autosign"),
    "agent": ("ssldir", "csr_attributes", "lastrunfile", "classfile", "resourcefile", "agent_disabled_lockfile"),
}
# Code reads these, so they go in the server's table puppet_settings. The folders do even where the file lacks them.
_FOLDERS = ("vardir", "confdir", "ssldir")
_FOR_CODE = (
    *_FOLDERS,
    *"codedir cadir server ca_server default_manifest disable_per_environment_manifest".split(),
    *"environment_data_provider data_binding_terminus".split(),
)
_SERVER_LEVELS = {"notice": "info", "err": "error", "alert": "error", "emerg": "error", "crit": "error"}
_PROCESSORS = ("store", "puppetdb", "log", "http", "none")
_HINTS = {
    "storeconfigs storeconfigs_backend facts_terminus catalog_cache_terminus": "the store is always on",
    "environment_timeout": "a deploy is noticed at the next compile",
    "strict strict_variables": "puppet_version, 7 or 8, chooses the strictness",
    "vardir confdir ssldir statedir reportdir bucketdir yamldir rundir pidfile": "data_dir holds all state",
    "logdir logdest": "the server logs to stderr, and the agent where its logdest says",
    "ca_name": "`bunraku ca import` takes the CA over",
    "trusted_oid_mapping_file": "name the extensions in the table trusted_oids",
    "fileserverconfig": "list the mounts in the table mounts",
    "user group daemonize": "the service manager decides this",
    "modulepath manifest config_version": "each environment.conf is read",
}
_NEIGHBOURS = {
    "fileserver.conf": "list its mounts in the table mounts",
    "custom_trusted_oid_mapping.yaml": "name the extensions in the table trusted_oids",
    "../puppetserver/conf.d/auth.conf": "rules that you added go in the table access",
    "puppetserver/conf.d/auth.conf": "rules that you added go in the table access",
}


class Converted(NamedTuple):
    toml: str
    # Each thing that did not carry over. No value is repeated, as one may be a password.
    remarks: list[str]


def convert(file: Path) -> Converted:
    lines, toml, remarks = read_lines(file), [], list[str]()
    kinds = {field.name: get_args(field.type)[0] for kind in all_settings() for field in dataclasses.fields(kind)}
    used: set[Line] = set()
    for role in ROLES:
        view, values = View(file, lines, role), {}
        for name, counterpart in (_RENAMED[role] | {name: name for name in _ALIKE[role]}).items():
            line = view.lines.get(name)
            if line or (name in _DEFAULTED[role] and view.has_default(name)):
                place = f"{file}:{line.number}: {name}" if line else f"{file}: {name}"
                try:
                    if (text := _value(view, role, name, place, remarks)) is not None:
                        values[counterpart] = _in_toml(
                            checked(kinds[counterpart], text, "its value does not fit"), text
                        )
                except (ValueError, BunrakuError) as error:
                    remarks.append(f"{place} is left out of [{role}]: {error}")
        used |= {line for name, line in view.lines.items() if name in (*_ALIKE[role], *_RENAMED[role])}
        used |= {line for name, line in view.lines.items() if _qualifies(view, role, name)}
        toml += [f"[{role}]", *(f"{name} = {value}" for name, value in values.items()), ""]
        if role == "server":
            toml += ["[server.puppet_settings]", *_for_code(view, file, remarks), ""]
            used |= {line for name, line in view.lines.items() if name in _FOR_CODE}
    remarks += [f"{file}:{line.number}: {_why_not(line, used)}" for line in lines if line not in used]
    remarks += _neighbours(file.absolute().parent)
    return Converted("\n".join(toml), remarks)


def _for_code(view: View, file: Path, remarks: list[str]) -> Iterator[str]:
    for name in _FOR_CODE:
        if name in _FOLDERS or name in view.lines:
            try:
                text = view.get(name)
            except ValueError as error:
                remarks.append(f"{file}: {name} is left out of [server.puppet_settings]: {error}")
            else:
                yield f"{name} = {_in_toml({'true': True, 'false': False}.get(text, text), text)}"
                if name == "vardir":
                    remarks.append(f"{text} stays the vardir: the server's user must be able to read and write it")


def _value(view: View, role: str, name: str, place: str, remarks: list[str]) -> str | None:
    """None where bunraku's default says the same."""
    text = view.get(name)
    if not text or (name, text) in (("maxwaitforcert", "unlimited"), ("external_nodes", "none")):
        return None
    if " #" in text.replace("\t", " "):
        raise ValueError("Puppet takes the `#` for part of the value. Give the comment a line of its own")
    if name == "external_nodes" and view.get("node_terminus") != "exec":
        raise ValueError("Puppet does not run it, as node_terminus is not exec")
    if name == "reporturl" and not (
        "reports" in view.lines and "http" in view.get("reports").replace(",", " ").split()
    ):
        raise ValueError("Puppet does not use it, as `http` is not among the reports")
    if name == "runinterval" and text.rstrip("smhdy") == "0":
        raise ValueError("give the time between runs")
    if name == "ca_server" and "ca_port" in view.lines:
        return f"{text}:{view.get('ca_port')}"
    if (role, name) == ("server", "log_level"):
        return _SERVER_LEVELS.get(text, text)
    if name == "reports":
        named = [each.strip() for each in text.split(",") if each.strip()]
        remarks += [
            f"{place}: {each!r} must be in a module of production, or in report_processor_path"
            for each in named
            if each not in _PROCESSORS
        ]
        kept = dict.fromkeys("store" if each == "puppetdb" else each for each in named)
        return ",".join(kept) or None
    return text


def _qualifies(view: View, role: str, name: str) -> bool:
    if name == "node_terminus":
        return role == "server" and view.lines[name].value in ("plain", "exec")
    return name in _QUALIFIERS[role] and (name != "ca_port" or "ca_server" in view.lines)


def _in_toml(value: Any, text: str) -> str:
    """A duration stays as it was written."""
    if isinstance(value, tuple):
        return f"[{', '.join(_in_toml(item, str(item)) for item in value)}]"
    return json.dumps(value if isinstance(value, int) else text, ensure_ascii=False).replace("\x7f", "\\u007f")


def _why_not(line: Line, used: set[Line]) -> str:
    subject = f"[{line.section}] {line.name}"
    readers = {section for sections in ROLES.values() if line.section in sections for section in sections}
    if winner := next((each for each in sorted(used) if each.name == line.name and each.section in readers), None):
        return f"{subject} gives way to line {winner.number}"
    hint = next((f": {hint}" for names, hint in _HINTS.items() if line.name in names.split()), "")
    return f"{subject} has no counterpart{hint}"


def _neighbours(folder: Path) -> Iterator[str]:
    for name, advice in _NEIGHBOURS.items():
        if (folder / name).exists():
            yield f"{(folder / name).resolve()} is not converted: {advice}"
