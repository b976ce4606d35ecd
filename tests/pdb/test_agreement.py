"""SQLite gives PostgreSQL's answers."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bunraku_pdb.errors import QueryError
from support.store import catalog, facts, report, resource, store_on

pytestmark = pytest.mark.needs("postgresql")

EXAMPLES = 200
NUMBERS = [0, 1, 1.0, -1, 0.5, -0.04, 12.345, 999.96, 1234567, 2**63, 2**64 + 1, -(2**70), 1e21, 1e-7]
TEXTS = ["", "1", "a", "A", "b a", "ab\nba", "é", "É", "_-]", "true", "x'\"\\", "\0", "東"]
VALUES = [
    *NUMBERS,
    *TEXTS,
    None,
    True,
    False,
    [],
    {},
    [1],
    [1, "a"],
    [[2]],
    {"a": 1},
    {"a": {"b": []}, 'q"': 2, "0": 3},
]
TIMES = ["2021-01-03T00:00:00Z", "2024-02-29T12:05:09.007Z", "1999-12-31T23:59:59.999Z", "2030-09-11T13:11:12.120Z"]

values = st.sampled_from(VALUES)
REGEX_WORDS = r"\d \w \W \s \y \m \M \A \Z \. \n \x41 \q {2} {1,} {,1} (?: (?= (?<! (a|b) (b*)"
REGEX_WORDS += r" [a-b] [^a] []_] [[:upper:]] [[:alpha:]1] [\d-] [b-a] ["
regex_parts = [*"abAé.^$|()*+?]- ", *REGEX_WORDS.split()]
patterns = st.builds(
    lambda options, parts: options + "".join(parts),
    st.sampled_from(["", "", "", "(?i)", "(?n)", "(?w)", "(?x)", "***="]),
    st.lists(st.sampled_from(regex_parts), max_size=4),
)
FIELDS = {
    "inventory": ["facts.v", "facts.v.a", "facts.v[0]", "facts.v.0", 'facts.v.q"', "facts.w.v", "certname"],
    "facts": ["value", "name", "certname"],
    "fact_contents": ["value", "name"],
    "resources": ["parameters.v", "parameters.v.a.b", "line", "title"],
}


def conditions(entity):
    field = st.sampled_from(FIELDS[entity])
    test = st.one_of(
        st.tuples(st.sampled_from(["=", "=", "<", "<=", ">", ">="]), field, values),
        st.tuples(st.just("~"), field, st.sampled_from(["1", "^a", '"a": ', "0000", "^true$", "."])),
        st.tuples(st.just("null?"), field, st.booleans()),
        st.tuples(st.just("in"), field, st.sampled_from([["array", NUMBERS[:5]], ["array", TEXTS[3:]], ["array", []]])),
        st.tuples(st.just("in"), field, st.just(["from", "facts", ["extract", "value", ["~", "certname", "[05]$"]]])),
    )
    return st.recursive(
        test,
        lambda inner: st.tuples(st.just("not"), inner) | st.tuples(st.sampled_from(["and", "or"]), inner, inner),
        max_leaves=3,
    )


@st.composite
def queries(draw):
    entity = draw(st.sampled_from(sorted(FIELDS)))
    field, where = draw(st.sampled_from(FIELDS[entity])), draw(conditions(entity))
    order = ["order_by", [[field, draw(st.sampled_from(["asc", "desc"]))]]]
    if draw(st.booleans()):
        return ["from", entity, ["extract", [field, ["function", "count"]], where, ["group_by", field]], order]
    return ["from", entity, ["extract", [field], where], order, ["offset", draw(st.integers(0, 2))]]


@pytest.fixture(scope="module")
def stores(opened):
    commands = [report("timed", producer_timestamp=time) for time in TIMES]
    for number, value in enumerate(VALUES):
        # The order of hashes that differ in a string follows PostgreSQL's locale.
        nested = {"w": {"v": value}} if number % 3 and not isinstance(value, str) else {}
        commands.append(facts(f"n{number}", {"v": value, **nested}))
        commands.append(catalog(f"n{number}", [resource("File", TEXTS[number % 13], line=number % 3 or None, v=value)]))
    return [store_on(opened(kind, "agreement", commands)) for kind in ("sqlite", "postgresql")]


def outcome(pdb, query):
    try:
        # As a client reads them, 1 and 1.0 are one number, while true is not.
        rows = json.dumps(pdb.query_all(json.dumps(query)), sort_keys=True)
        return json.dumps(json.loads(rows, parse_float=lambda text: int(f) if (f := float(text)) % 1 == 0 else f))
    except QueryError:
        return "refused"


def assert_agree(stores, query):
    on_sqlite, on_postgresql = (outcome(pdb, query) for pdb in stores)
    assert on_sqlite == on_postgresql
    return on_sqlite


@settings(max_examples=EXAMPLES)
@given(query=queries())
def test_queries(stores, query):
    assert_agree(stores, query)


@settings(max_examples=EXAMPLES)
@given(pattern=patterns)
def test_regular_expressions(stores, pattern):
    matching = ["extract", "title", ["~", "title", pattern], ["group_by", "title"]]
    assert_agree(stores, ["from", "resources", matching, ["order_by", ["title"]]])


def test_aggregates(stores):
    functions = [["function", name, "value"] for name in ("avg", "sum", "min", "max", "count")]
    for bound in (-(2**80), -2, 0, 1000):
        assert assert_agree(stores, ["from", "facts", ["extract", functions, [">", "value", bound]]]) != "refused"


def test_to_string_of_times(stores):
    words = "HH HH12 HH24 MI SS MS US FF2 SSSS AM p.m. Y,YYY YYYY YYY YY Y IYYY IY I BC a.d. MONTH Month month MON Mon"
    words += " MM DAY Day dy DDD IDDD DD D ID W WW IW CC J Q RM rm TZ tz TZH TZM OF yyyy hh24"
    for form in ("{}", "FM{}", "{}th", "TM{}", '"at {} \\"" {}:{}'):
        pattern = "|".join(form.format(word, word, word) for word in words.split())
        call = ["function", "to_string", "end_time", pattern]
        assert assert_agree(stores, ["from", "reports", ["extract", [call]], ["order_by", ["end_time"]]]) != "refused"


@pytest.mark.parametrize("prefix", ["", "FM", "S", "FMS"])
def test_to_string_of_numbers(stores, prefix):
    for mask in ("9", "999", "000", "9099", "9,999,999", "0G000", "999.99", "990.00", "9D90", "99.09"):
        call = ["function", "to_string", "value", prefix + mask]
        query = ["from", "facts", ["extract", [call], [">", "value", -(2**80)]], ["order_by", ["value"]]]
        assert assert_agree(stores, query) != "refused", mask
