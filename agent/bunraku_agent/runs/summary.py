"""A run in figures, as Puppet gives them: last_run_summary.yaml, and the text of `--summarize`."""

import json
import re
import time
from typing import TypeAlias

from bunraku_catalog.reports import Report

Figure: TypeAlias = float | str | None
Summary: TypeAlias = dict[str, dict[str, Figure]]

# Text that YAML cannot take for anything else. Scripts that read the file with awk do not expect quotes.
_PLAIN = re.compile(r"(?!(?i:y|n|yes|no|true|false|on|off|null)\Z)[A-Za-z][\w./-]*|\d+\.\d+\.\d+", re.ASCII)


def summary_of(report: Report, run_mode: str, initial_environment: str) -> Summary:
    summary: Summary = {
        "version": {"config": report.configuration_version, "puppet": report.puppet_version},
        "application": {
            "run_mode": run_mode,
            "initial_environment": initial_environment,
            "converged_environment": report.environment,
        },
    }
    for section, figures in report.metrics().items():
        summary[section] = dict(sorted(figures.items()))
    summary["time"]["last_run"] = int(time.time())
    return summary


def as_yaml(summary: Summary) -> str:
    """Written here, as loading a YAML library would slow every short run."""
    lines = ["---"]
    for section, figures in summary.items():
        lines.append(f"{section}:")
        lines += [f"  {_scalar(name)}: {_scalar(value)}".rstrip() for name, value in figures.items()]
    return "\n".join(lines) + "\n"


def _scalar(value: Figure) -> str:
    if isinstance(value, str):
        return value if _PLAIN.fullmatch(value) else json.dumps(value)
    if isinstance(value, float):
        return f"{value:.6f}"
    return "" if value is None else str(value)


def as_text(summary: Summary) -> str:
    lines = []
    for section, figures in sorted(summary.items()):
        lines.append(f"{_label(section)}:")
        for name, value in sorted(figures.items(), key=lambda each: (each[0] == "total", str(each[1]))):
            if value != 0:
                shown = f"{value:.2f}" if isinstance(value, float) else value or ""
                lines.append(f"   {_label(name) + ':':>15} {shown}")
    return "\n".join(lines)


def _label(name: str) -> str:
    return name.capitalize().replace("_", " ")
