"""The questions that a compile can ask of the world outside it."""

from typing import Literal, TypeAlias

# Each is followed by a path.
AboutCode: TypeAlias = Literal["file", "kind", "names", "target"]
# The same, for a path outside the folders of code.
AboutOtherFiles: TypeAlias = Literal["outside file", "outside kind", "outside names", "outside target"]
# "variable" is followed by a name and the keys that were dug through.
AboutNode: TypeAlias = Literal["variable", "variables", "variable names", "odd variable names", "classes"]
# It is followed by the variable's name.
AboutProcess: TypeAlias = Literal["environment variable"]
# Each is followed by a query, as JSON.
AboutStore: TypeAlias = Literal["exports", "query"]
# "volatile" is followed by the name of something that cannot be asked again, such as the clock.
# "unwatched" repeats such a name, if that thing may also read files that are not on record.
Subject: TypeAlias = (
    AboutCode | AboutOtherFiles | AboutNode | AboutProcess | AboutStore | Literal["volatile", "unwatched"]
)

Question: TypeAlias = tuple[Subject, *tuple[str, ...]]

OUTSIDE: dict[AboutCode, AboutOtherFiles] = {
    "file": "outside file",
    "kind": "outside kind",
    "names": "outside names",
    "target": "outside target",
}


def about(question: Question) -> str:
    """The path, query or name that follows the subject."""
    return question[-1]
