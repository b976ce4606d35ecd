"""mailalias: a line of /etc/aliases."""

import re

from bunraku_agent.errors import Failure, Invalid
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.lines.records import Fields, LineInverse, Records


class Mailalias(Records):
    purgeable = True
    inverse = LineInverse()
    names = ("aliases",)
    default_target = "/etc/aliases"
    folds = True

    def parse(self, given: Attributes) -> None:
        self.name = given.matching("name", r"[^\s:#][^\r\n:]*", "one line, without ':'") or given.required("name")
        recipients = given.each_matching("recipient", r"[^\r\n]+", "one line each")
        included = given.line("file") and given.path("file")
        if recipients and included:
            raise Invalid("give either 'recipient' or 'file'")
        self.want(given, recipient=recipients and [each.strip('"') for each in recipients], file=included)

    @classmethod
    def parse_line(cls, line: str) -> Fields | None:
        name, colon, rest = map(str.strip, line.partition(":"))
        if rest.startswith(":include:") and "," not in rest:
            return {"name": name, "file": rest.removeprefix(":include:").strip()}
        recipients = [each.strip().strip('"') for each in re.findall(r'(?:"[^"]*"|[^,])+', rest)]
        return {"name": name, "recipient": recipients} if colon else None

    def format(self, fields: Fields) -> str:
        if "file" in self.wanted:
            return f"{self.name}: :include: {fields['file']}"
        if not fields.get("recipient"):
            raise Failure("a new entry needs 'recipient' or 'file'")
        quoted = (f'"{each}"' if re.search(r"[^-+@\w.]", each) else each for each in fields["recipient"])
        return f"{self.name}: {','.join(quoted)}"
