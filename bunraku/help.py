"""The layout of `--help`: flags are grouped by subject, and each is shown in one spelling."""

import argparse
from collections.abc import Iterable

# In a usage line, this stands for all the optional flags.
_OPTIONS = argparse.Action(["OPTIONS"], dest=argparse.SUPPRESS, nargs=0)


def flag_group(parser: argparse.ArgumentParser, subject: str) -> "argparse._ArgumentGroup":
    """The parser's group of flags on this subject. The first call makes it."""
    title = subject[0].lower() + subject[1:]
    for group in parser._action_groups:
        if group.title == title:
            return group
    return parser.add_argument_group(title)


class Formatter(argparse.RawDescriptionHelpFormatter):
    """Formats help with a short usage line, and without the `--under_score` spellings of flags."""

    def __init__(self, prog: str) -> None:
        super().__init__(prog, max_help_position=36)

    def add_usage(
        self,
        usage: str | None,
        actions: Iterable[argparse.Action],
        groups: "Iterable[argparse._MutuallyExclusiveGroup]",
        prefix: str | None = None,
    ) -> None:
        actions = list(actions)
        shown = [action for action in actions if action.required or not action.option_strings]
        if len(shown) < len(actions):
            shown.insert(0, _OPTIONS)
        super().add_usage(usage, shown, [], prefix)

    def _format_action_invocation(self, action: argparse.Action) -> str:
        if not action.option_strings:
            return super()._format_action_invocation(action)
        if isinstance(action, argparse.BooleanOptionalAction):
            return action.option_strings[0].replace("--", "--[no-]", 1)
        flags = ", ".join(flag for flag in action.option_strings if "_" not in flag)
        if action.nargs == 0:
            return flags
        return f"{flags} {self._format_args(action, action.dest.upper())}"
