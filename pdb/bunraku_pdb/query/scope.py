"""Resolves the field names of one SELECT, and notes the tables that they need."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import FromClause

from bunraku_pdb.errors import QueryError, Withheld, brief
from bunraku_pdb.query.entities import whole_fact
from bunraku_pdb.query.fields import JSON_KINDS, Entity, Field, Kind, Loader
from bunraku_pdb.query.tree import FieldName
from bunraku_pdb.sql.dialect import Dialect, Expression

# Stands for `certname` on both sides of a subquery, which saves two joins. No query can spell it.
NODE_ID = ("node", "id")
_STEP = re.compile(
    r'\.(?:match\("(?P<pattern>.*?)(?<!\\)"\)|"(?P<quoted>.*?)(?<!\\)"|(?P<plain>[^.]+?))'
    r"(?P<indexes>(?:\[[0-9]{1,9}\])*)(?=\.|\Z)",
    re.DOTALL,
)
_LONGEST_NAME = 4096


class Matching(NamedTuple):
    """The step `match("...")` of a dotted field."""

    pattern: str


@dataclass(frozen=True, slots=True)
class Term:
    kind: Kind
    # A JSON expression, for the kinds that are JSON.
    value: Expression
    # What an answer selects.
    source: Expression
    load: Loader | None = None


def split_dotted(name: str) -> tuple[str, list[str | int | Matching]]:
    root = name.partition(".")[0]
    steps: list[str | int | Matching] = []
    at = len(root)
    while at < len(name):
        if len(name) > _LONGEST_NAME or not (step := _STEP.match(name, at)):
            raise QueryError(f"{brief(name)} is not a well-formed dotted field", about=name)
        if step["pattern"] is not None:
            steps.append(Matching(step["pattern"]))
        else:
            steps.append(step["plain"] or step["quoted"].replace('\\"', '"'))
        steps += map(int, re.findall("[0-9]+", step["indexes"]))
        at = step.end()
    return root, steps


def split_fact(name: str) -> tuple[str, list[str | int]]:
    """The fact and the path inside it that `["fact", NAME]` stands for."""
    if "." not in name:
        return name, []
    _, steps = split_dotted(f"facts.{name}")
    exact = [step for step in steps if not isinstance(step, Matching)]
    if len(exact) < len(steps):
        raise QueryError(f"match() can stand only in a condition on the facts of inventory: {brief(name)}", about=name)
    return str(exact[0]), exact[1:]


class Scope:
    def __init__(self, entity: Entity, dialect: Dialect) -> None:
        self.entity = entity
        self.dialect = dialect
        self.tested: set[FieldName] = set()
        self._tables: set[FromClause] = set()

    def source(self) -> FromClause:
        """Asked last, when every field has been resolved."""
        needed = self._tables | {join.needs for join in self.entity.joins if join.table in self._tables}
        source = self.entity.source
        for join in self.entity.joins:
            if join.table in needed:
                source = source.join(join.table, join.on, isouter=join.outer)
        return source

    def node_id(self, wanted_by: FieldName) -> Expression:
        if self.entity.node_id is None:
            raise self.unknown(wanted_by)
        return self._use(self.entity.node_id).value

    def term(self, name: FieldName) -> Term:
        fields = self.entity.fields
        if isinstance(name, tuple):
            if name == NODE_ID and self.entity.node_id:
                return self._use(self.entity.node_id)
            if name[0] == "parameter" and "parameters" in fields:
                return self.inside(self._use(fields["parameters"]).source, [name[1]])
            if name[0] == "fact":
                fact, path = split_fact(name[1])
                return self.inside(whole_fact(self.node_id(name), fact), path)
            raise self.unknown(name)
        if name in fields:
            return self._use(fields[name])
        root, steps = split_dotted(name)
        exact = [step for step in steps if not isinstance(step, Matching)]
        if len(exact) < len(steps):
            raise QueryError(f"match() can stand only in a condition on the facts of inventory: {brief(name)}")
        if root in fields and fields[root].kind is Kind.TREE:
            return self.inside(self._use(fields[root]).source, exact)
        if (self.entity.name, root) == ("inventory", "facts"):
            return self.inside(whole_fact(self.node_id(name), str(exact[0])), exact[1:])
        raise self.unknown(name)

    def unknown(self, name: FieldName) -> QueryError:
        root = name.partition(".")[0] if isinstance(name, str) else {"parameter": "parameters"}.get(name[0])
        if root in self.entity.withheld:
            return Withheld(
                f"a viewer may not read {self.entity.name}.{root}, which may hold a secret or a file's content",
                about=name,
            )
        shown = brief(name if isinstance(name, str) else list(name))
        return QueryError(
            f"{self.entity.name} has no field {shown}. It has: {', '.join(sorted(self.entity.fields))}", about=name
        )

    def _use(self, field: Field) -> Term:
        self._tables |= field.tables
        value = self.dialect.json(field.column) if field.kind in JSON_KINDS else field.column
        return Term(field.kind, value, field.column, field.load)

    def inside(self, text: Expression, steps: list[str | int]) -> Term:
        if not steps:
            return Term(Kind.TREE, self.dialect.json(text), text)
        value = self.dialect.json_at(text, steps)
        return Term(Kind.TREE, value, self.dialect.json_source(value))
