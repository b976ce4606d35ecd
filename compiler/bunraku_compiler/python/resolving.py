"""Finds the resources that the target of a requisite stands for."""

from fnmatch import fnmatchcase

from bunraku_catalog.references import Reference, capitalized
from bunraku_catalog.types import CALL_TYPE
from bunraku_compiler.errors import CompileError, did_you_mean
from bunraku_compiler.evaluator.resource import Resource
from bunraku_compiler.python.session import Session
from bunraku_compiler.python.targets import Address, Collection, Link, Target

_FRAMEWORK = ("Class", "Stage", "Node")


def find(target: Target, session: Session) -> list[Resource] | None:
    """None if nothing of that name is declared. An expansion without instances is declared, and empty."""
    if isinstance(target, Collection):
        return list(target._collector.collected)
    catalog = session.compilation.catalog
    if target.type:
        entries = list(filter(None, [session.entries.get((target.type, target.id))]))
    else:
        entries = [entry for entry in session.entries.values() if entry.address.id == target.id]
    if entries:
        found = [each for entry in entries for key, each in entry.instances.items() if target.key in (None, key)]
        return found if found or target.key is None else None
    if target.type and (resource := catalog.find(Reference.of(target.type, target.title))):
        return [resource]
    if target.type and not target.loose:
        return None
    patterns = target.loose and not set("*?[").isdisjoint(target.id)
    pool = _pool(target, session)
    named = [each for each in pool if target.id in _names(each)]
    if patterns and not named:
        return [
            each for each in pool if not each.virtual and any(fnmatchcase(n, target.id) for n in _names(each))
        ] or None
    return named or None


def required(target: Target, link: Link, session: Session) -> list[Resource]:
    if (found := find(target, session)) is None:
        assert isinstance(target, Address)
        hint = did_you_mean(target.title, (each.title for each in _pool(target, session)[:5000]))
        raise CompileError(
            f"Could not find {target}, which the requisite '{link.word}' names.{hint}",
            link.position,
            code="missing_relationship_target",
        )
    return found


def pairs(link: Link, carrier: Resource, targets: list[Resource]) -> list[tuple[Resource, Resource]]:
    """Each resource that has the requisite, with its target."""
    return [(each, carrier) if link.word.endswith("_in") else (carrier, each) for each in targets]


def _pool(target: Address, session: Session) -> list[Resource]:
    by_type = session.compilation.catalog.by_type
    if target.type is None:
        return [each for name, kin in by_type.items() if name not in _FRAMEWORK for each in kin]
    names = (target.type, CALL_TYPE.name) if target.type == "exec" else (target.type,)
    return [each for name in names for each in by_type.get(capitalized(name), ())]


def _names(resource: Resource) -> list[str]:
    namevar = resource.schema.namevars[0] if resource.schema else "name"
    title = resource.title.lower() if resource.type == "Class" else resource.title
    return [each for each in (title, resource.get("name"), resource.get(namevar)) if type(each) is str]
