"""Installs what `make packages` built, and runs it. The checks go in order."""

import os
import re
import shutil
import ssl
import subprocess
import sys
import sysconfig
from pathlib import Path

import httpx
import pytest

from bunraku.cli import SERVER_LIBRARIES
from support.containers import DOCKERFILE, USER, Compose
from support.moving import PuppetCaFolder
from support.packages import built
from support.postgres import private_postgres
from support.server import eventually, write_files

pytestmark = [pytest.mark.packages, pytest.mark.needs("isolated")]

SETTINGS = Path("/etc/bunraku/bunraku.toml")
BARE = {"PATH": "/usr/sbin:/usr/bin"}


def run(*command, status=0):
    ended = subprocess.run(command, env=BARE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert ended.returncode == status, ended.stdout
    return ended.stdout


def test_the_rpms_install_and_go(tmp_path):
    # Here dpkg, and not rpm, knows of Python and glibc.
    rpm, files = ("rpm", "--nodeps"), [built(part, "rpm") for part in ("agent", "server")]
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
    run("dpkg", "--install", built("agent", "deb"))
    for library in SERVER_LIBRARIES.values():
        assert "ModuleNotFoundError" in run("/opt/bunraku/bin/python", "-c", f"import {library}", status=1)
    run("bunraku", "apply", "-e", f"file {{ '{tmp_path}/proof': content => inline_template('<%= 6 * 7 %>') }}")
    assert (tmp_path / "proof").read_text() == "42"
    for command in (["server", "--bind", "127.0.0.1"], ["ca", "list"]):
        assert re.fullmatch("Error: only the agent is installed.*\n", run("bunraku", *command, status=1))


def test_the_servers_package_adds_the_rest():
    run("dpkg", "--install", built("server", "deb"))
    run("bunraku", "ca", "import", PuppetCaFolder(Path("/srv/ca")).path)
    assert "waiting" in run("runuser", "--user", "bunraku", "--", "bunraku", "ca", "list")


@pytest.mark.parametrize("name", ["bunraku-agent", "bunraku-server"])
def test_an_rpm_holds_what_its_deb_does(name):
    file = built(name.removeprefix("bunraku-"), "rpm")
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
    compose.start("web04")
    for name in ("web01", "lb01", "db01"):
        compose.start(name)
        eventually(lambda name=name: "Applied catalog" in compose.log(name))
    assert compose.start("console-link").wait() == 0, compose.log("console-link")
    link = re.search(r"(?m)^https://localhost:8443/\S+$", compose.log("console-link"))[0]
    trust = ssl.create_default_context(cafile=compose.scratch / "puppet/server/ssl/certs/ca.pem")
    with httpx.Client(base_url="https://puppet:8443", verify=trust, timeout=60) as browser:
        browser.get(link.replace("localhost", "puppet"))
        eventually(lambda: all(each in browser.get("/").text for each in ("Exec[load the dump]", "1 request waiting")))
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


def test_the_packages_of_a_newer_python_replace_these(tmp_path):
    """As when Debian 12 is upgraded. The Python that NEWER_PYTHON names stands in for the next release's own."""
    if not (program := os.environ.get("NEWER_PYTHON")):
        pytest.skip("needs NEWER_PYTHON, and packages that were built with it")
    version = run(program, "-c", "import sysconfig; print(sysconfig.get_python_version())").strip()
    Path(f"/usr/bin/python{version}").symlink_to(program)
    files = [built(part, "deb", version) for part in ("agent", "server")]
    run("dpkg", "--install", "--refuse-downgrade", f"--ignore-depends=python{version}", *files)
    assert os.listdir("/opt/bunraku/lib") == [f"python{version}"]
    run("/opt/bunraku/bin/python", "-c", f"import psycopg, {', '.join(SERVER_LIBRARIES.values())}")
    run("bunraku", "apply", "-e", f"file {{ '{tmp_path}/proof': content => inline_template('<%= 6 * 7 %>') }}")
    assert (tmp_path / "proof").read_text() == "42"
    run("bunraku", "ca", "import", PuppetCaFolder(tmp_path / "ca").path, "--data-dir", tmp_path / "server")
    assert "waiting" in run("bunraku", "ca", "list", "--data-dir", tmp_path / "server")


def test_removal_leaves_the_data_and_no_program():
    run("dpkg", "--purge", "bunraku-server", "bunraku-agent")
    assert not any(map(os.path.exists, ("/opt/bunraku", "/usr/bin/bunraku", "/etc/bunraku")))
    assert list(Path("/var/lib").glob("bunraku*/server/ca/ca_key.pem"))
