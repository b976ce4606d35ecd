"""Installs what `make packages` built, and runs it. The checks go in order."""

import configparser
import contextlib
import os
import re
import shlex
import shutil
import ssl
import subprocess
import sys
import sysconfig
from pathlib import Path

import httpx
import pytest

from bunraku.cli import SERVER_LIBRARIES
from support import PROJECT
from support.containers import DOCKERFILE, USER, Compose
from support.moving import PuppetCaFolder
from support.postgres import private_postgres
from support.server import eventually, write_files

pytestmark = [pytest.mark.packages, pytest.mark.needs("isolated")]

UNITS = Path("/usr/lib/systemd/system")
SETTINGS = Path("/etc/bunraku/bunraku.toml")
BARE = {"PATH": "/usr/sbin:/usr/bin"}


def built(pattern):
    (file,) = Path(os.environ.get("DIST", PROJECT / "dist")).glob(pattern)
    return file


def run(*command, status=0):
    ended = subprocess.run(command, env=BARE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert ended.returncode == status, ended.stdout
    return ended.stdout


@contextlib.contextmanager
def as_systemd_would(name, log, *flags):
    """Runs a unit's command as its user. No systemd runs here."""
    assert run("systemd-analyze", "verify", UNITS / name) == ""
    unit = configparser.ConfigParser(interpolation=None)
    unit.read(UNITS / name)
    user, command = unit["Service"].get("User", "root"), shlex.split(unit["Service"]["ExecStart"])
    options = {"user": user, "group": user, "extra_groups": [], "env": BARE, "cwd": "/"}
    with (
        log.open("w") as output,
        subprocess.Popen([*command, *flags], stdout=output, stderr=output, **options) as process,
    ):
        try:
            yield process
        finally:
            process.terminate()
    assert process.returncode == 0, log.read_text()


def test_the_rpms_install_and_go(tmp_path):
    # Here dpkg, and not rpm, knows of Python and glibc.
    rpm, files = ("rpm", "--nodeps"), [built(f"bunraku-{part}-*.rpm") for part in ("agent", "server")]
    run(*rpm, "--install", *files)
    run(*rpm, "--verify", "bunraku-agent", "bunraku-server")
    run("bunraku", "ca", "import", PuppetCaFolder(tmp_path / "ca").path)
    assert "waiting" in run("runuser", "--user", "bunraku", "--", "bunraku", "ca", "list")
    SETTINGS.write_text("# mine\n")
    run(*rpm, "--upgrade", "--replacepkgs", *files)
    assert SETTINGS.read_text() == "# mine\n"
    run(*rpm, "--erase", "bunraku-server", "bunraku-agent")
    assert not any(map(os.path.exists, ("/opt/bunraku", "/usr/bin/bunraku")))
    assert Path("/var/lib/bunraku/server/ca/ca_key.pem").exists()
    # The .deb must make these for itself.
    run("userdel", "bunraku")
    run("rm", "-r", "/var/lib/bunraku", SETTINGS.parent)


def test_the_agent_works_without_the_servers_libraries(tmp_path):
    run("dpkg", "--install", built("bunraku-agent_*.deb"))
    for library in SERVER_LIBRARIES.values():
        assert "ModuleNotFoundError" in run("/opt/bunraku/bin/python", "-c", f"import {library}", status=1)
    run("bunraku", "apply", "-e", f"file {{ '{tmp_path}/proof': content => inline_template('<%= 6 * 7 %>') }}")
    assert (tmp_path / "proof").read_text() == "42"
    for command in (["server", "--bind", "127.0.0.1"], ["ca", "list"]):
        assert re.fullmatch("Error: only the agent is installed.*\n", run("bunraku", *command, status=1))


def test_the_services_run_on_an_imported_ca(tmp_path):
    run("dpkg", "--install", built("bunraku-server_*.deb"))
    site = f"file {{ '{tmp_path}/proof': content => $trusted['certname'] }}"
    write_files(Path("/etc/puppetlabs/code/environments"), {"production/manifests/site.pp": site})
    run("bunraku", "ca", "import", PuppetCaFolder(tmp_path / "ca").path)
    log = tmp_path / "server.log"
    with as_systemd_would("bunraku-server.service", log, "--bind", "127.0.0.1", "--certname", "puppet") as server:
        eventually(lambda: server.poll() is not None or "serving as" in log.read_text())
        agent = ("--certname", "node", "--key-type", "ec", "--waitforcert", "1")
        with as_systemd_would("bunraku-agent.service", tmp_path / "agent.log", *agent):
            eventually(lambda: "node" in run("bunraku", "ca", "list"))
            run("bunraku", "ca", "sign", "node")
            eventually(lambda: "changed" in run("bunraku", "node", "status", "node"))
    assert (tmp_path / "proof").read_text() == "node"


@pytest.mark.parametrize("name", ["bunraku-agent", "bunraku-server"])
def test_an_rpm_holds_what_its_deb_does(name):
    file = built(f"{name}-*.rpm")
    listed = run("rpm", "-qp", "--queryformat", "[%{FILEMODES:perms} %{FILEUSERNAME} %{FILENAMES}\n]", file)
    entries = [line.split(" ", 2) for line in listed.splitlines()]
    assert {owner for _, owner, _ in entries} == {"root"}
    assert [path for mode, _, path in entries if mode[0] != "l" and "w" in mode[4:]] == []
    in_deb = {path for path in run("dpkg", "--listfiles", name).splitlines() if not os.path.isdir(path)}
    assert {path for mode, _, path in entries if mode[0] != "d"} == in_deb
    assert "digests OK" in run("rpm", "--checksig", "--nosignature", file)
    is_server = name == "bunraku-server"
    assert ("bunraku-agent = " if is_server else "/usr/bin/python3.") in run("rpm", "-qp", "--requires", file)
    assert run("rpm", "-qp", "--configfiles", file).split() == [str(SETTINGS)] * (not is_server)
    assert ("useradd --system" in run("rpm", "-qp", "--scripts", file)) == is_server


@pytest.fixture(scope="module")
def compose(tmp_path_factory):
    """With the installed packages as the image."""
    shutil.move("/var/lib/bunraku", "/var/lib/bunraku.kept")
    run("usermod", "--login", "packaged", "bunraku")
    run("groupmod", "--new-name", "packaged", "bunraku")
    run("sh", "-c", re.findall(r"useradd .*", DOCKERFILE)[-1])
    compose = Compose(tmp_path_factory.mktemp("compose"))
    yield compose
    compose.stop()
    shutil.rmtree("/var/lib/bunraku")
    shutil.move("/var/lib/bunraku.kept", "/var/lib/bunraku")


def test_the_commands_of_the_compose_file(compose):
    assert USER != 0 and not compose.is_healthy("puppet")
    compose.start("puppet")
    eventually(lambda: compose.is_healthy("puppet"))
    for name in ("web01", "lb01"):
        compose.start(name)
        eventually(lambda name=name: "Applied catalog" in compose.log(name))
    written = (file.read_text() for file in (compose.scratch / "lb01").glob("lb01*/**/*") if file.is_file())
    assert any("web01.example.test" in text for text in written)
    for _ in range(2):
        assert compose.start("puppetboard-certificate").wait() == 0, compose.log("puppetboard-certificate")
    # Puppetboard comes from the development environment, on a Python that the image's user can run.
    launcher = (
        f"#!/usr/bin/python{sys.version_info.major}.{sys.version_info.minor}\nfrom flask.cli import main\nmain()\n"
    )
    write_files(Path("/usr/local/bin"), {"flask": launcher})
    compose.start("puppetboard", "/usr/local/bin/flask", PYTHONPATH=sysconfig.get_path("purelib"))
    eventually(lambda: "Running on" in compose.log("puppetboard"))
    page = httpx.get("http://puppetboard:8000/nodes", timeout=60).raise_for_status().text
    assert "web01.example.test" in page and "lb01.example.test" in page


def test_the_commands_of_its_scale_profile(compose):
    with private_postgres() as url:
        servers = [compose.start(name, BUNRAKU_DATABASE_URL=url) for name in ("server-a", "server-b")]
        eventually(lambda: compose.is_healthy("server-a") and compose.is_healthy("server-b"))
        compose.start("balancer", LISTEN=f"{compose.addresses['balancer']}:8141")
        eventually(lambda: subprocess.run(["curl", "-sk", "https://balancer:8141/"]).returncode == 0)
        trust = ssl.create_default_context(cafile=compose.scratch / "server-a/server/ssl/certs/ca.pem")
        replies = [httpx.get("https://balancer:8141/status/v1/simple", verify=trust) for _ in range(6)]
        assert {reply.headers["x-puppet-compiler-name"] for reply in replies} == {"server-a", "server-b"}
        compose.stop()
        assert [server.returncode for server in servers] == [0, 0]


def test_removal_leaves_the_data_and_no_program():
    run("dpkg", "--purge", "bunraku-server", "bunraku-agent")
    assert not any(map(os.path.exists, ("/opt/bunraku", "/usr/bin/bunraku", "/etc/bunraku")))
    assert list(Path("/var/lib").glob("bunraku*/server/ca/ca_key.pem"))
