"""The entities without what may hold a secret, a file's content or a diff. A query cannot test those fields either."""

from dataclasses import replace

from sqlalchemy import case, exists, literal_column

from bunraku_pdb.query.fields import Entity, Field, Kind
from bunraku_pdb.tables import events, resources

_WITHHELD = {
    # `resource` and `hash` are digests of parameters, by which a guess could be checked.
    "resources": ("parameters", "resource"),
    "catalogs": ("resources", "hash"),
    "reports": ("logs", "resource_events"),
    "events": ("old_value", "new_value", "message", "containment_path", "name"),
}

# A report that was not concealed may have a secret title. A stored catalog never has one.
_DECLARED = resources.alias("declared")
_IS_PUBLIC = (
    exists()
    .where(_DECLARED.c.type == events.c.resource_type, _DECLARED.c.title == events.c.resource_title)
    .correlate(events)
)
_EVENT_TITLE = Field(Kind.STRING, case((_IS_PUBLIC, events.c.resource_title), else_=literal_column("'[withheld]'")))


def without_values(entity: Entity) -> Entity:
    withheld = _WITHHELD.get(entity.name, ())
    fields = {name: field for name, field in entity.fields.items() if name not in withheld}
    if entity.name == "events":
        fields["resource_title"] = _EVENT_TITLE
    return replace(entity, fields=fields, withheld=withheld)
