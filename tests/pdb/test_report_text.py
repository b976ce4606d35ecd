"""Reading a report leaves out only what would not be stored."""

import json

import pytest

from bunraku_pdb.ingest.report_text import parse_report

STORED = {
    "File[changed]": {"events": [{"desired_value": 2**70}], "skipped": False},
    "File[skipped]": {"events": [], "skipped": True},
}
IN_ORDER = {"File[same]": {"events": [], "skipped": False}, "File[bare]": {}}


def test_resources_that_were_in_order_are_left_out():
    report = {"host": "é", "resource_statuses": IN_ORDER | STORED, "logs": []}
    assert parse_report(json.dumps(report, indent=2).encode()) == report | {"resource_statuses": STORED}


@pytest.mark.parametrize(
    "report", [[], {"host": "a"}, {"resource_statuses": {"a": 1}}, {"resource_statuses": {"a": {"events": "x"}}}]
)
def test_an_odd_report_is_given_whole(report):
    assert parse_report(json.dumps(report).encode()) == report


@pytest.mark.parametrize("title", [b'"\xff"', b"NaN", b"[1,]", b'"\\ud800"', b"[" * 2**16 + b"]" * 2**16], ids=len)
def test_what_is_left_out_must_still_be_json(title):
    with pytest.raises(ValueError, match="line 1"):
        parse_report(b'{"resource_statuses": {"a": {"title": %s}}}' % title)
