"""host: a line of /etc/hosts."""

from ipaddress import ip_address

from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.lines.records import Fields, LineInverse, Records


class Host(Records):
    purgeable = True
    inverse = LineInverse()
    default_target = "/etc/hosts"
    required = ("ip",)

    def parse(self, given: Attributes) -> None:
        self.name = given.matching("name", r"\w[\w-]*(\.[\w-]+)*\.?", "a host name") or given.required("name")
        if address := given.text("ip"):
            try:
                ip_address(address)
            except ValueError:
                given.refuse("ip", "an IPv4 or IPv6 address")
        aliases = given.each_matching("host_aliases", r"[^\s#]+", "names without spaces")
        self.want(
            given, ip=address, host_aliases=[] if aliases == ["absent"] else aliases, comment=given.line("comment")
        )

    @classmethod
    def parse_line(cls, line: str) -> Fields | None:
        entry, _, comment = line.partition("#")
        if len(words := entry.split()) < 2:
            return None
        return {"ip": words[0], "name": words[1], "host_aliases": words[2:], "comment": comment.strip()}

    def format(self, fields: Fields) -> str:
        comment = fields.get("comment") and f"# {fields['comment']}"
        return "\t".join(
            filter(None, (fields["ip"], fields["name"], " ".join(fields.get("host_aliases", ())), comment))
        )
