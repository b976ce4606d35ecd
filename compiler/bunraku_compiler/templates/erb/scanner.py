"""A template as Ruby source, laid out line for line as ERB does it: a comment in one tag can swallow the next."""

import re

_OPENER = re.compile(r"(?:^|(?<=%>))[ \t]*<%-|<%[-%=#]?", re.MULTILINE)
_CLOSER = re.compile(r"-%>(\r?\n)?|%%>|%>|\Z")

TEXT, PRINT = "__text", "__print"


def to_ruby(template: str) -> tuple[str, list[str]]:
    """The source, and the pieces of text that it refers to by number."""
    code: list[str] = []
    texts: list[str] = []
    pending, index = "", 0

    def flush() -> None:
        if pending:
            code.append(f"{TEXT}({len(texts)})" + "\n" * pending.count("\n") + "; ")
            texts.append(pending)

    while opener := _OPENER.search(template, index):
        pending += template[index : opener.start()]
        index = opener.end()
        if opener[0] == "<%%":
            pending += "<%"
            continue
        flush()
        pending = inside = ""
        while (closer := _CLOSER.search(template, index)) and closer[0] == "%%>":
            inside, index = inside + template[index : closer.start()] + "%>", closer.end()
        assert closer is not None
        inside, index = inside + template[index : closer.start()], closer.end()
        if not closer[0]:
            pending = inside  # ERB takes a tag that is never closed as text.
        elif opener[0] == "<%=":
            code.append(f"{PRINT}(({inside})); ")
        else:
            code.append(
                "\n" * inside.count("\n") if opener[0] == "<%#" else inside if inside.endswith("\n") else f"{inside}; "
            )
        code.append("\n" if closer[1] else "")
    pending += template[index:]
    flush()
    return "".join(code), texts
