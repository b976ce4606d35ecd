"""What a report of `impact` says of changes that delete or stop something."""

import pytest

from support.analysis import SITE

PURGED = "file { '/d': ensure => directory, recurse => true, purge => true, ignore => '*.keep' }"


@pytest.mark.parametrize(
    ("before", "after", "destroyed", "unmanaged"),
    [
        ("", "file { '/a': ensure => absent } package { b: ensure => purged }", ["File[/a]", "Package[b]"], []),
        ("service { s: ensure => running }", "service { s: ensure => false }", ["Service[s]"], []),
        ("service { s: ensure => stopped }", "service { s: ensure => stopped, enable => false }", [], []),
        ("user { u: ensure => absent }", "user { u: ensure => absent, tag => t }", [], []),
        ("", "user { u: ensure => absent, noop => true }", [], []),
        ("user { u: ensure => absent, noop => true }", "user { u: ensure => absent }", ["User[u]"], []),
        ("file { f: path => '/a', ensure => absent }", "file { f: path => '/b', ensure => absent }", ["File[f]"], []),
        ("", f"{PURGED} tidy {{ '/t': }} file {{ '/e': purge => true }}", ["File[/d]", "Tidy[/t]"], []),
        ("file { '/d': ensure => directory }", "file { '/d': ensure => file, force => true }", ["File[/d]"], []),
        (
            f"{PURGED} file {{ ['/d/a', '/d/a.keep', '/d/own', '/d/own/b', '/e']: }}",
            f"{PURGED} file {{ '/d/own': }}",
            ["File[/d/a]"],
            ["File[/d/a.keep]", "File[/d/own/b]", "File[/e]"],
        ),
        (f"{PURGED} file {{ '/d/a': }}", f"{PURGED} file {{ a: path => '/d/a' }}", [], ["File[/d/a]"]),
        (
            "resources { user: purge => true } user { u: } group { g: }",
            "resources { user: purge => true }",
            ["User[u]"],
            ["Group[g]"],
        ),
    ],
)
def test_what_destroys_is_told_from_what_is_left_alone(site, before, after, destroyed, unmanaged):
    site.nodes(a={})
    site.deploy({SITE: before}, {SITE: after})
    node = site.impact("--json").json["nodes"]["a"]
    assert (node["status"], node["destroyed"], node["unmanaged"]) == ("changed", destroyed, unmanaged)


def test_every_format_puts_it_first_and_never_in_green(site):
    site.deploy({SITE: "package { old: }"}, {SITE: "group { new: } user { gone: ensure => absent }"})
    text = site.impact("--markdown", site.root / "i.md", "--html", site.root / "i.html").out
    for report in (text, (site.root / "i.md").read_text(), (site.root / "i.html").read_text()):
        parts = ["Destroyed or stopped", "! User[gone] is deleted", "!ensure", "Added", "No longer managed", "[old]"]
        assert sorted(parts, key=report.index) == parts
        assert "+ensure" not in report and "Removed" not in report
    answer = site.impact("--json").json
    assert [(each["resource"], each["action"], each["destroys"]) for each in answer["changes"]] == [
        ("User[gone]", "added", "is deleted"),
        ("Group[new]", "added", None),
        ("Package[old]", "removed", None),
    ]
