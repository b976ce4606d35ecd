"""The examples of the manual's page on classifying."""

import re

from support import PROJECT

GROUPS = "node_groups.yaml"


def examples(language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (PROJECT / "docs/classifying.md").read_text())
