"""What `make settings` runs: prints settings.md from the settings' own declarations."""

import dataclasses
from collections.abc import Iterator
from typing import Any, get_args

from bunraku.settings import DEFAULT_FILE, SECTIONS, all_settings, fields_by_subject, is_table, metavar, spelled

# The part of the page that lists each class of settings.
PARTS = {
    "DataSettings": "The server",
    "ServerSettings": "The server",
    "AuthoritySettings": "The server",
    "StoreSettings": "The server",
    "ClientSettings": "Admin commands",
    "CompilerSettings": "The compiler",
    "FactSettings": "The agent and `apply`",
    "RunSettings": "The agent and `apply`",
    "AgentSettings": "The agent and `apply`",
}
COMMANDS = {section: ", ".join(f"`{command}`" for command in commands) for section, commands in SECTIONS.items()}
INTRODUCTION = f"""\
# Settings

<!-- `make settings` writes this page from the code. -->

Each setting is a flag (`--compile-timeout 5m`, or `--compile_timeout`), a variable (`BUNRAKU_COMPILE_TIMEOUT`) or a
key in the settings file, and they win in that order. The file is `{DEFAULT_FILE}`, unless `--config`
or `BUNRAKU_CONFIG` names another. A key that is not on this page is an error. A command's `--help` lists the
settings that it takes, under the same subjects as here.

```toml
puppet_version = 7            # for every command

[server]
environmentpath = ["/etc/puppetlabs/code/environments"]
compile_timeout = "5m"

[agent]
server = "puppet.example.com"
```

| Table | Commands that read it |
|---|---|
| `[server]` | {COMMANDS["server"]} |
| `[agent]` | {COMMANDS["agent"]} |

| Value | Written as |
|---|---|
| `TIME` | `250ms`, `90s`, `30m`, `12h`, `7d` or `5y`. A bare number is seconds |
| `N` | A number. A size may be `64KiB`, `16MiB` or `2GiB` |
| `A,B`, `DIRS` | An array in the file. Elsewhere, commas divide names, and colons divide folders |
| `true\\|false` | As a flag, `--NAME` or `--no-NAME` |
| table | In the file only |

## Seeing what is in force

`bunraku config print [NAME...]` prints each value, and where it came from: a flag, a variable, the file and its table,
the `settings.json` of the server in the data folder, or the default. For one name, standard output has the value alone.
Passwords and tokens in URLs are masked. `--json` gives each setting's `value`, `source` and `where`.

It shows the server's settings, as the admin commands on its host see them: what the server last ran with wins over
`{DEFAULT_FILE}`, but not over a file that you name. `--section agent` shows the agent's. That is the default
where only the agent is installed, or if you name a setting that only the agent has.
"""


def _row(field: "dataclasses.Field[Any]") -> str:
    kind, summary = get_args(field.type)[:2]
    value = "table" if is_table(kind) else f"`{'true|false' if bool in (kind, *get_args(kind)) else metavar(kind)}`"
    default = "" if field.default in (None, (), "", dataclasses.MISSING) else f"`{spelled(field.default)}`"
    cells = (cell.replace("|", "\\|") for cell in (f"`{field.name}`", value, default, summary))
    return f"| {' | '.join(cells)} |"


def _lines() -> Iterator[str]:
    yield INTRODUCTION.rstrip()
    parts: dict[str, dict[str, list[str]]] = {}
    for kind in all_settings():
        subjects = parts.setdefault(PARTS[kind.__name__], {})
        for subject, field in fields_by_subject(kind):
            subjects.setdefault(subject, []).append(_row(field))
    for part, subjects in parts.items():
        yield f"\n## {part}"
        for subject, rows in subjects.items():
            yield f"\n### {subject}\n"
            yield "| Setting | Value | Default | Meaning |"
            yield "|---|---|---|---|"
            yield from rows


if __name__ == "__main__":
    print(*_lines(), sep="\n")
