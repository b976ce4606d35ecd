"""Writing requisites into the catalog, in the form that the node's agent follows."""

from bunraku_catalog.references import Reference
from bunraku_catalog.schemas import REQUISITES
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.relationships import to_reference
from bunraku_compiler.evaluator.resource import Attribute, Resource
from bunraku_compiler.python.resolving import find, pairs, required
from bunraku_compiler.python.session import Session
from bunraku_compiler.python.targets import Address, Link, Target
from bunraku_compiler.values.basic import flatten

STOCK_AGENT = "a stock Puppet agent (the node's facts have no bunraku_agent)"

_RELATIONSHIPS = {"require": "require", "require_in": "before", "watch": "subscribe", "watch_in": "notify"}
_CONDITIONAL = ("onchanges", "onfail", "prereq")


class Requisites:
    """Turns a compile's requisites into its resources' parameters."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._ran = {each for entry in session.entries.values() if entry.ran for each in entry.instances.values()}
        self._failed = {each for entry in session.entries.values() if entry.failed for each in entry.instances.values()}
        # For a stock agent: the execs that stand for `onchanges`, each with its first link and all its targets.
        self._triggered: dict[Resource, tuple[Link, list[Resource]]] = {}

    def write(self) -> None:
        for link in self._session.links:
            try:
                carriers = required(link.carrier, link, self._session)
                for carrier in carriers:
                    self._check_owner(link, carrier)
                    if link.kind == "use":
                        continue
                    if carrier in self._ran:
                        self._check_called(link, carrier)
                    else:
                        self._write(link, carrier)
                if not carriers and link.kind in _CONDITIONAL and link.word != link.kind:  # These can never be met.
                    for holder in self._named(link):
                        self._give(link, holder, None)
            except CompileError as error:
                raise error.at(link.position) from None
        self._write_triggered()

    def _check_owner(self, link: Link, carrier: Resource) -> None:
        if link.container not in (None, carrier.container) and carrier.type != "Class":
            message = f"{carrier.reference} is declared in {carrier.container.resource.reference}"
            raise CompileError(f"{message}. To give it a requisite, use extend(), or an _in form on your own")

    def _named(self, link: Link) -> list[Resource]:
        return [each for target in link.targets for each in required(target, link, self._session)]

    def _check_called(self, link: Link, carrier: Resource) -> None:
        """It has left the catalog, so only an order that already holds can be asked of it."""
        if link.word == "require_in":
            self._check_succeeded(link, carrier)
        elif link.word != "require" or not self._ran.issuperset(self._named(link)):
            raise CompileError(f"{carrier.reference} has already run, so it cannot have '{link.word}'. Use its result")

    def _check_succeeded(self, link: Link, target: Resource) -> None:
        if target in self._failed:
            raise CompileError(f"{target.reference} was called and failed, so '{link.word}' is not met. Use its result")

    def _write(self, link: Link, carrier: Resource) -> None:
        targets = [each for target in link.targets for each in self._targets(link, carrier, target)]
        if link.kind in ("require", "watch"):
            _relate(carrier, _RELATIONSHIPS[link.word], targets, link)
            if link.kind == "require":
                return
        if link.word in _CONDITIONAL and not targets:  # It can never be met.
            self._give(link, carrier, None)
        for holder, target in pairs(link, carrier, targets):
            self._give(link, holder, target)

    def _targets(self, link: Link, carrier: Resource, target: Target) -> list[Resource]:
        if carrier.exported and isinstance(target, Address) and target.type and find(target, self._session) is None:
            # It is for the node that collects the carrier to have.
            _relate(carrier, self._portable(link), [Reference.of(target.type, target.title)], link)
            return []
        found = required(target, link, self._session)
        if isinstance(target, Address) and (target.loose or not target.type) and found != [carrier]:
            found = [each for each in found if each is not carrier]
        for each in found:
            if each is carrier:
                raise CompileError(f"{carrier.reference} names itself in '{link.word}'")
            if each in self._ran and link.word != "require":
                raise CompileError(f"{each.reference} has already run, so '{link.word}' cannot name it. Use its result")
            self._check_succeeded(link, each)
            if each.virtual and not carrier.virtual:
                raise CompileError(f"{each.reference}, which '{link.word}' names, is never realized or collected")
        return [each for each in found if each not in self._ran]

    def _portable(self, link: Link) -> str:
        if link.word not in _RELATIONSHIPS:
            raise CompileError(f"An exported resource cannot have '{link.kind}': a stock agent may collect it")
        return _RELATIONSHIPS[link.word]

    def _give(self, link: Link, holder: Resource, target: Resource | None) -> None:
        targets = [target] if target else []
        if holder.exported:
            self._portable(link)
        elif holder.virtual:
            return
        elif target and target.virtual:
            if link.kind in _CONDITIONAL:  # Without its condition, the holder would always run.
                raise CompileError(f"{target.reference}, which has '{link.word}', is never realized or collected")
        elif self._session.serves_own_agent():
            if REQUISITES not in holder.attributes:
                holder.attributes[REQUISITES] = Attribute(
                    REQUISITES, {}, holder.owner, link.position, origin="requisite"
                )
            listed = holder.get(REQUISITES).setdefault(link.kind, [])
            listed += [str(each.reference) for each in targets if str(each.reference) not in listed]
        elif link.kind == "listen":
            _relate(holder, "subscribe", targets, link)
            message = f"For {STOCK_AGENT}, '{link.word}' becomes subscribe: {holder.reference} follows its target"
            self._session.compilation.log("warning", f"{message}, and is skipped if that fails", link.position)
        elif link.kind == "onchanges" and holder.type == "Exec":
            self._triggered.setdefault(holder, (link, []))[1].extend(targets)
        elif link.kind != "watch":
            raise CompileError(
                f"The requisite '{link.word}' of {holder.reference} cannot be expressed for {STOCK_AGENT}"
            )

    def _write_triggered(self) -> None:
        """A refresh-only exec runs on any refresh, so it stands for `onchanges` only if it gets no other."""
        if not self._triggered:
            return
        catalog = self._session.compilation.catalog
        refreshed = {each for each in catalog.resources if flatten([each.get("subscribe") or []])}
        for resource in (each for each in catalog.resources if not each.virtual):
            notified = (catalog.find(to_reference(each)) for each in flatten([resource.get("notify")]) if each)
            refreshed.update(filter(None, notified))
        inside = list(refreshed)
        for container in inside:
            inside += [each for each in catalog.contents.get(container, ()) if each not in refreshed]
            refreshed.update(catalog.contents.get(container, ()))
        for holder, (link, targets) in self._triggered.items():
            if holder in refreshed or holder.get("refresh") or holder.get("refreshonly") not in (None, False):
                message = f"The requisite '{link.word}' of {holder.reference} cannot be expressed for {STOCK_AGENT}"
                raise CompileError(f"{message}, as a refresh also reaches this exec or has a use in it", link.position)
            _relate(holder, "subscribe", targets, link)
            holder.set(Attribute("refreshonly", True, holder.owner, link.position, origin="requisite"))


def _relate(resource: Resource, name: str, others: list[Resource] | list[Reference], link: Link) -> None:
    references = [to_reference(each) for each in flatten([resource.get(name)]) if each is not None]
    references += [each if isinstance(each, Reference) else each.reference for each in others]
    if others:
        texts = list(dict.fromkeys(map(str, references)))
        value = texts[0] if len(texts) == 1 else texts
        resource.set(Attribute(name, value, resource.owner, link.position, origin="requisite"))
