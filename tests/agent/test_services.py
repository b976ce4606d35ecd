"""OpenRC, chkconfig and setsebool, which cannot run in a test, against stand-ins that record their arguments."""

import os

import pytest

from support.server import write_files

SERVICE = """#!/bin/sh
cd "$(dirname "$0")"
test "$2" = status && { test -e on; exit; }
echo "$*" >>calls
if test "$2" = stop; then rm on; else touch on; fi
"""
STAND_INS = {
    "rc-service": SERVICE,
    "service": SERVICE,
    "rc-update": """#!/bin/sh
        cd "$(dirname "$0")"
        test "$1" = show && { grep -q enabled boot && echo '   app |  boot default'; exit 0; }
        echo "$*" >>calls; if test "$1" = add; then echo enabled; else echo disabled; fi >boot""",
    "chkconfig": """#!/bin/sh
        cd "$(dirname "$0")"
        test $# = 1 && { grep -q enabled boot; exit; }
        echo "$*" >>calls; if test "$2" = on; then echo enabled; else echo disabled; fi >boot""",
}


@pytest.fixture(autouse=True)
def stand_ins(node, monkeypatch):
    write_files(node.d, {**STAND_INS, "calls": ""})
    monkeypatch.setenv("PATH", f"{node.d}:{os.environ['PATH']}")


@pytest.mark.parametrize(
    ("state", "attributes", "calls"),
    [
        (
            {"boot": "disabled"},
            "provider => openrc, ensure => running, enable => true",
            ["app start", "add app default"],
        ),
        (
            {"boot": "enabled", "on": ""},
            "provider => openrc, enable => false",
            ["del app boot default", "app stop", "app start"],
        ),
        (
            {"boot": "disabled", "on": ""},
            "provider => redhat, enable => true, hasrestart => true",
            ["--add app", "app on", "app restart"],
        ),
        ({"boot": "enabled"}, "provider => redhat, enable => false", ["--level 0123456 app off"]),
    ],
)
def test_what_is_asked_of_the_init_system(node, state, attributes, calls):
    write_files(node.d, state)
    code = f'file {{ "${{d}}/conf": content => x }} ~> service {{ app: {attributes} }}'
    assert [node.apply(code).status, node.apply(code).status] == [2, 0]
    assert node.read("calls").splitlines() == calls


def test_selboolean(node):
    setter = '#!/bin/sh\necho "$*" >>"$(dirname "$0")/calls"'
    write_files(node.d, {"getsebool": '#!/bin/sh\necho "$1 --> off"', "setsebool": setter})
    node.apply("selboolean { one: value => on, persistent => true; two: value => off }")
    assert node.read("calls") == "-P one on\n"
