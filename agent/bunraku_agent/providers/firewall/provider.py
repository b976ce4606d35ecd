"""firewall and firewallchain: rules in the order of their names, and the chains that hold them."""

import re
import socket
from collections.abc import Iterator
from functools import partial
from ipaddress import ip_network

from bunraku_agent.errors import Failure, Invalid
from bunraku_agent.host.processes import run, which
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Change, Context, Provider, creation, removal
from bunraku_agent.providers.firewall import iptables
from bunraku_agent.providers.firewall.iptables import Rule
from bunraku_agent.providers.patterns import matcher
from bunraku_catalog.references import Reference
from bunraku_catalog.resources import Resource
from bunraku_catalog.values import Value

_TABLES = ("filter", "nat", "mangle", "raw", "security")
_BUILT_IN = ("INPUT", "OUTPUT", "FORWARD", "PREROUTING", "POSTROUTING")
_PROGRAMS = {"IPv4": "iptables", "IPv6": "ip6tables"}


def _strays(program: str, context: Context) -> Iterator[tuple[Rule, dict[str, Value]]]:
    context.resolve_names("firewall")
    for rule in iptables.ruleset(program, context).rules:
        declared = context.catalog.find(Reference("Firewall", rule.name))
        if not declared or declared.parameters.get("provider", "iptables") != program:
            # A foreign rule's number moves as others go, so it is found again by its text.
            yield rule, {"name": rule.name, "provider": program, "table": rule.table, "line": rule.line}


def _title(rule: Rule, program: str) -> str:
    return rule.name if program == "iptables" else f"{rule.name} (IPv6)"


class Firewall(Provider[list[Rule]]):
    purgeable = True
    names = ("iptables", "ip6tables")

    def parse(self, given: Attributes) -> None:
        self.program = self.provider_name or "iptables"
        self.absent = given.choice("ensure", ("present", "absent")) == "absent"
        self.table, self.chain = given.choice("table", _TABLES, "filter"), given.word("chain") or "INPUT"
        self.line = given.text("line") if self.absent else None
        self.on_duplicate = given.choice("onduplicaterulebehaviour", ("ignore", "warn", "error"), "warn")
        self.values: dict[str, list[str]] = {"proto": ["tcp"]}
        for name, option in iptables.OPTIONS.items():
            if option.form == "switch":
                self.values |= {name: []} if given.flag(name) else {}
            elif (
                values := given.texts(name)
                if option.form in ("list", "each")
                else given.text(name) and [given.required(name)]
            ):
                self.values[name] = [self._spelled(name, value) for value in values]
                if option.form == "list" and len({value.startswith("!") for value in values}) > 1:
                    given.refuse(name, "negated in all its values or in none")
        self.name = given.matching("name", r"\d+[^\r\n]+", "a number, then a description") or given.required("name")
        if action := given.choice("action", ("accept", "reject", "drop")):
            if "jump" in given:
                raise Invalid("give either 'action' or 'jump'")
            self.values["jump"] = [action.upper()]
        if not self.absent and re.match(r"9\d{3}\s", self.name):
            given.refuse("name", "numbered outside 9000 to 9999, which stands for rules that are not managed")
        if "dport" in given and not re.search("tcp|udp|sctp", self.values["proto"][0]):
            raise Invalid("'dport' needs the protocol tcp, udp or sctp")

    def _spelled(self, name: str, value: str) -> str:
        """As iptables-save would list it."""
        negation, plain = ("! ", value[1:].strip()) if value.startswith("!") else ("", value)
        if name == "recent":
            return f"--{self.given.choice(name, ('set', 'update', 'rcheck', 'remove'))}"
        if name in ("sport", "dport", "port", "length"):
            if re.fullmatch(r"\d+([-:]\d+)?", plain):
                return negation + plain.replace("-", ":")
            try:
                return negation + str(socket.getservbyname(plain))
            except OSError:
                self.given.refuse(name, "numbers, ranges such as 1000-2000, or names of services")
        if name in ("source", "destination") and re.fullmatch(r"[\d./]+|.*:.*", plain):
            try:
                return negation + str(ip_network(plain, strict=False))
            except ValueError:
                self.given.refuse(name, "an address, a network or a host name")
        return value

    def lacks(self) -> str | None:
        return None if which(f"{self.program}-save") else self.program

    def _rules(self) -> list[Rule]:
        return iptables.ruleset(self.program, self.context).rules

    def read(self) -> list[Rule]:
        if self.line:
            return [rule for rule in self._rules() if (rule.table, rule.line) == (self.table, self.line)][:1]
        return [rule for rule in self._rules() if rule.name == self.name]

    def plan(self, have: list[Rule]) -> Iterator[Change]:
        if self.absent:
            yield from [removal(partial(self._delete, have))] if have else ()
            return
        if len(have) > 1 and self.on_duplicate == "error":
            raise Failure(f"{len(have)} rules have this name")
        if len(have) > 1 and self.on_duplicate == "warn":
            self.say("warning", f"{len(have)} rules have this name. The first is the one that is managed.")
        everywhere = (["0.0.0.0/0"], ["::/0"])
        values = {name: each for name, each in self.values.items() if each not in everywhere}
        words = iptables.arguments(values, self.program)
        if not have:
            yield creation(partial(self._insert, words))
        elif (rule := have[0])[1:3] != (self.table, self.chain):
            yield Change(
                "chain", f"{rule.chain}:{rule.table}", f"{self.chain}:{self.table}", partial(self._move, rule, words)
            )
        elif not self._is_same(rule, words):
            yield Change("rule", " ".join(rule.arguments), " ".join(words), partial(self._replace, rule, words))

    def _is_same(self, rule: Rule, words: list[str]) -> bool:
        if iptables.essence(rule.arguments) == iptables.essence(words):
            return True
        # iptables has many spellings for one thing. It alone can say for sure.
        return run([self.program, "--wait", "-t", self.table, "-C", self.chain, *words], ok=None).status == 0

    def _neighbours(self) -> list[Rule]:
        return [rule for rule in self._rules() if (rule.table, rule.chain) == (self.table, self.chain)]

    def _insert(self, words: list[str]) -> None:
        earlier = [(rule.name, number) for number, rule in enumerate(self._neighbours(), 1) if rule.name < self.name]
        position = max(earlier)[1] + 1 if earlier else 1
        iptables.change(self.program, self.table, ["-I", self.chain, str(position), *words], self.context)

    def _replace(self, rule: Rule, words: list[str]) -> None:
        self.context.forget(self.program)  # Another program may have added rules since they were listed.
        lines = [each.line for each in self._neighbours()]
        if rule.line not in lines:
            raise Failure("The rule was changed by something else in the meantime")
        iptables.change(
            self.program, self.table, ["-R", self.chain, str(lines.index(rule.line) + 1), *words], self.context
        )

    def _move(self, rule: Rule, words: list[str]) -> None:
        self._insert(words)
        self._delete([rule])

    def _delete(self, rules: list[Rule]) -> None:
        for rule in rules:
            iptables.change(self.program, rule.table, ["-D", rule.chain, *rule.arguments], self.context)

    @classmethod
    def unmanaged(cls, context: Context) -> Iterator[tuple[str, dict[str, Value]]]:
        for program in iptables.installed_programs():
            yield from ((_title(rule, program), identity) for rule, identity in _strays(program, context))


class FirewallChain(Provider[str | None]):
    purgeable = True
    names = ("iptables_chain",)

    def parse(self, given: Attributes) -> None:
        given.matching("name", rf"[^-\s]\S*:({'|'.join(_TABLES)}):IPv[46]", "CHAIN:TABLE:IPv4 or CHAIN:TABLE:IPv6")
        self.chain, self.table, family = given.required("name").rsplit(":", 2)
        self.program = _PROGRAMS[family]
        self.absent = given.choice("ensure", ("present", "absent")) == "absent"
        self.policy = given.choice("policy", ("accept", "drop", "queue", "return"))
        self.purge, self.ignore_foreign = given.flag("purge"), given.flag("ignore_foreign")
        self.ignored = [matcher(given, "ignore", each) for each in given.texts("ignore") or ()]
        if self.chain in _BUILT_IN and self.absent:
            raise Invalid("a built-in chain cannot be removed")
        if self.chain not in _BUILT_IN and self.policy:
            raise Invalid("only a built-in chain has a policy")

    def lacks(self) -> str | None:
        return None if which(f"{self.program}-save") else self.program

    def read(self) -> str | None:
        # iptables-nft lists a built-in chain only once it has been used.
        default = "ACCEPT" if self.chain in _BUILT_IN else None
        return iptables.ruleset(self.program, self.context).policies.get((self.table, self.chain), default)

    def plan(self, have: str | None) -> Iterator[Change]:
        def change(*words: str) -> partial[None]:
            return partial(iptables.change, self.program, self.table, list(words), self.context)

        if have and self.absent:
            yield removal(change("-X", self.chain))
        elif have and self.policy not in (None, have.lower()):
            yield Change("policy", have.lower(), self.policy, change("-P", self.chain, (self.policy or "").upper()))
        elif not have and not self.absent:
            yield creation(change("-N", self.chain))

    def generate(self) -> Iterator[Resource]:
        for rule, identity in list(_strays(self.program, self.context)) if self.purge and not self.lacks() else ():
            is_foreign = int(re.split(r"\D", rule.name)[0]) >= 9000
            spared = (self.ignore_foreign and is_foreign) or any(matches(rule.line) for matches in self.ignored)
            if (rule.table, rule.chain) == (self.table, self.chain) and not spared:
                identity |= {"ensure": "absent", "chain": self.chain}
                yield self.derived("firewall", _title(rule, self.program), identity, related=False)

    @classmethod
    def unmanaged(cls, context: Context) -> Iterator[tuple[str, dict[str, Value]]]:
        for family, program in _PROGRAMS.items():
            for table, chain in iptables.ruleset(program, context).policies if which(f"{program}-save") else ():
                name = f"{chain}:{table}:{family}"
                if chain not in _BUILT_IN and not context.catalog.find(Reference("Firewallchain", name)):
                    yield name, {}
