"""Init systems that cannot run in a test, against stand-ins that record their arguments and keep a little state."""

import os

import pytest

from bunraku_agent.host import init_systems
from support.server import write_files

SYSTEMCTL = """#!/bin/sh
cd "$(dirname "$0")"
case $1 in
  is-active) test -e on; exit ;;
  is-enabled) cat boot; grep -qE '^(enabled|static|indirect)' boot; exit ;;
  show) echo "NeedDaemonReload=$(cat edited 2>/dev/null || echo no)"; exit ;;
esac
echo "$*" >>calls
case $1 in
  start) test -e broken && exit 1; touch on ;;
  stop) rm on ;;
  enable | disable) echo "${1}d" >boot ;;
  mask) echo masked >boot ;;
  unmask) echo disabled >boot ;;
  daemon-reload) rm edited ;;
esac
"""
SERVICE = """#!/bin/sh
cd "$(dirname "$0")"
test "$2" = status && { test -e on; exit; }
echo "$*" >>calls
if test "$2" = stop; then rm on; else touch on; fi
"""
STAND_INS = {
    "systemctl": SYSTEMCTL,
    "journalctl": "#!/bin/sh\necho the unit crashed",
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
    monkeypatch.setattr(init_systems, "_booted_with_systemd", lambda: True)


@pytest.mark.parametrize(
    ("state", "attributes", "calls"),
    [
        ({"boot": "masked"}, "ensure => running, enable => true", ["unmask -- app", "start -- app", "enable -- app"]),
        ({"boot": "enabled", "on": ""}, "ensure => stopped, enable => false", ["stop -- app", "disable -- app"]),
        ({"boot": "enabled"}, "enable => mask", ["disable -- app", "mask -- app"]),
        ({"boot": "static"}, "enable => false", []),
        ({"boot": "enabled", "on": "", "edited": "yes"}, "ensure => running", ["daemon-reload", "restart -- app"]),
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
    ],
)
def test_what_is_asked_of_the_init_system(node, state, attributes, calls):
    write_files(node.d, state)
    code = f'file {{ "${{d}}/conf": content => x }} ~> service {{ app: {attributes} }}'
    assert [node.apply(code).status, node.apply(code).status] == [2, 0]
    assert node.read("calls").splitlines() == calls


def test_a_unit_that_does_not_start_shows_its_journal_and_is_not_enabled(node):
    write_files(node.d, {"boot": "disabled", "broken": ""})
    outcome = node.apply("service { app: ensure => running, enable => true }")
    assert (outcome.status, "the unit crashed" in outcome.output) == (4, True)
    assert node.read("calls") == "start -- app\n"


def test_selboolean(node):
    setter = '#!/bin/sh\necho "$*" >>"$(dirname "$0")/calls"'
    write_files(node.d, {"getsebool": '#!/bin/sh\necho "$1 --> off"', "setsebool": setter})
    node.apply("selboolean { one: value => on, persistent => true; two: value => off }")
    assert node.read("calls") == "-P one on\n"
