"""The processes behind modules' Ruby: they end when they should, and trouble in one harms no other."""

import subprocess
import sys
import time
from contextlib import closing

import psutil
import pytest

from bunraku_ruby.errors import RubyTimeout, RubyUnavailable
from bunraku_ruby.interpreter import Interpreter
from bunraku_ruby.values import Exchange

pytestmark = pytest.mark.needs("ruby")


class Facts:
    def __init__(self):
        self.found = {}

    def answer(self, question, arguments):
        if question == "fact":
            self.found[arguments[0]] = arguments[1]

    def in_ruby(self, error):
        return None


@pytest.fixture
def interpreter():
    with closing(Interpreter("ruby", "8.0.0")) as each:
        yield each


def value_of(code, interpreter, folder, timeout=30):
    (folder / "fact.rb").write_text(f"Facter.add(:value) {{ setcode {{ {code} }} }}")
    facts = Facts()
    with closing(interpreter.fork("a test", Exchange(), timeout)) as fork:
        fork.call("a test", facts, "resolve_facts", [str(folder / "fact.rb")], {}, {}, {}, [])
    return facts.found["value"]


def has_ended(pid):
    deadline = time.monotonic() + 20
    while time.monotonic() < deadline:
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.02)
    return False


def test_each_fork_has_its_own_chance(interpreter, tmp_path):
    assert len({value_of("rand(2**60)", interpreter, tmp_path) for _ in range(3)}) == 3


def test_a_changed_file_is_not_run_from_an_earlier_compile_of_it(interpreter, tmp_path):
    assert [value_of(code, interpreter, tmp_path) for code in "1112"] == [1, 1, 1, 2]


def test_a_fork_ends_when_it_is_closed(interpreter, tmp_path):
    assert has_ended(value_of("Process.pid", interpreter, tmp_path))


def test_temporary_files_go_with_the_fork(interpreter, tmp_path):
    code = f"$kept = Tempfile.new('kept', '{tmp_path}'); Process.pid"
    assert has_ended(value_of(code, interpreter, tmp_path))
    assert list(tmp_path.glob("kept*")) == []


def test_a_fork_that_hangs_is_killed_with_its_programs(interpreter, tmp_path):
    value_of("1", interpreter, tmp_path)
    with pytest.raises(RubyTimeout):
        value_of(f"system('echo $$ >{tmp_path}/pid; exec sleep 600')", interpreter, tmp_path, timeout=2)
    assert has_ended(int((tmp_path / "pid").read_text()))
    assert value_of("1", interpreter, tmp_path) == 1


def test_a_fork_server_that_died_is_replaced(interpreter, tmp_path):
    server = value_of("Process.ppid", interpreter, tmp_path)
    psutil.Process(server).kill()
    assert has_ended(server)
    assert value_of("Process.ppid", interpreter, tmp_path) != server


def test_a_busy_fork_ends_when_python_is_killed(tmp_path):
    (tmp_path / "fact.rb").write_text(f"File.symlink($$.to_s, '{tmp_path}/pid'); loop {{}}")
    program = f"""
from unittest.mock import Mock
from bunraku_ruby.interpreter import Interpreter, Exchange
interpreter = Interpreter("ruby", "8.0.0")
answerer = Mock(**{{"answer.return_value": None}})
interpreter.fork("", Exchange(), 600).call("", answerer, "resolve_facts", ["{tmp_path}/fact.rb"], {{}}, {{}}, {{}}, [])
"""
    with subprocess.Popen([sys.executable, "-c", program]) as python:
        while not (tmp_path / "pid").is_symlink():
            assert python.poll() is None
            time.sleep(0.02)
        python.kill()
    assert has_ended(int((tmp_path / "pid").readlink().name))


def test_a_program_that_is_not_ruby(tmp_path):
    with closing(Interpreter("false", "8.0.0")) as interpreter, pytest.raises(RubyUnavailable, match="Ruby ended"):
        value_of("1", interpreter, tmp_path)


@pytest.mark.needs("root")
def test_a_command_runs_as_another_account(interpreter, tmp_path):
    code = "Puppet::Util::Execution.execute('echo $(id -un) $(id -Gn)', uid: 'nobody', gid: 'daemon', cwd: '/')"
    assert value_of(code, interpreter, tmp_path) == "nobody daemon\n"


def test_a_command_may_leave_a_daemon_behind(interpreter, tmp_path):
    daemon = int(value_of("Puppet::Util::Execution.execute('sleep 600 & echo $!')", interpreter, tmp_path))
    assert psutil.Process(daemon).is_running()
    psutil.Process(daemon).kill()


def test_a_sensitive_command_stays_out_of_its_error(interpreter, tmp_path):
    run = "Puppet::Util::Execution.execute(%w[false marzipan], failonfail: true, sensitive: true)"
    assert value_of(f"{run} rescue $!.message", interpreter, tmp_path) == "Execution of '[redacted]' returned 1: "


def test_an_exit_handler_cannot_keep_a_fork(interpreter, tmp_path):
    code = f"File.write('{tmp_path}/written', ''); at_exit {{ sleep }}; Process.pid"
    assert has_ended(value_of(code, interpreter, tmp_path))
