"""What `make packages` runs: builds the wheel, and from it a .deb and an .rpm of the agent and of the server.

Usage: build.py FOLDER [PYTHON...]

The agent's package is a virtual environment in /opt/bunraku, on the system's Python. The server's package adds its
libraries to that environment. Compiled libraries and bytecode fit one version of Python, so each PYTHON gets packages
of its own. Without any, the one that runs this does.
"""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement

from bunraku.cli import SERVER_LIBRARIES

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parent
METADATA = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
VERSION = METADATA["version"]
SETTINGS = "etc/bunraku/bunraku.toml"
UV = str(Path(sys.executable).with_name("uv"))
PACKAGER = os.environ.get("PACKAGER", "The bunraku project")
GLIBC = "2.28"  # RHEL 8's

LAUNCHER = """\
#!/opt/bunraku/bin/python -I
import sys

from bunraku.cli import program

sys.exit(program())
"""
MAKE_ACCOUNT = """\
getent group bunraku >/dev/null || groupadd --system bunraku
getent passwd bunraku >/dev/null ||
  useradd --system --gid bunraku --home-dir /var/lib/bunraku/server --shell /usr/sbin/nologin bunraku
[ -d /var/lib/bunraku ] || install -d -m 755 /var/lib/bunraku
[ -d /var/lib/bunraku/server ] || install -d -m 750 -o bunraku -g bunraku /var/lib/bunraku/server
"""


@dataclass(frozen=True)
class Python:
    """An interpreter on this machine, of the version that some packages are for."""

    program: str
    version: str

    @classmethod
    def named(cls, program: str) -> "Python":
        asked = [program, "-c", "import sysconfig; print(sysconfig.get_python_version())"]
        return cls(program, subprocess.check_output(asked, text=True).strip())

    @property
    def libraries(self) -> str:
        return f"opt/bunraku/lib/python{self.version}/site-packages"

    # A newer Python's packages are an upgrade, as they must be when the whole system is upgraded.
    @property
    def deb_version(self) -> str:
        return f"{VERSION}+py{self.version}"

    @property
    def rpm_release(self) -> str:
        return f"1.py{self.version}"


@dataclass(frozen=True)
class Package:
    """What a .deb and an .rpm are both made from."""

    name: str
    summary: str
    python: Python
    root: Path
    deb_needs: str
    rpm_needs: str
    setup: str = ""
    recommends: str = "ruby"

    @property
    def after_install(self) -> str:
        """Nothing is enabled. A restart does not wait, as it may be the agent that is upgrading itself."""
        return self.setup + _with_systemd(f"systemctl daemon-reload; systemctl --no-block try-restart {self.name}")

    @property
    def before_removal(self) -> str:
        return _with_systemd(f"systemctl --no-block disable --now {self.name}")

    @property
    def has_settings(self) -> bool:
        return (self.root / SETTINGS).exists()


def _with_systemd(commands: str) -> str:
    return f"if [ -d /run/systemd/system ]; then {commands}; fi\n"


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True)


def write(path: Path, text: str, mode: int = 0o644) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)


def install(python: Python, folder: Path, *requirements: str | Path) -> None:
    target = f"{platform.machine()}-manylinux_{GLIBC.replace('.', '_')}"
    options = ["--quiet", "--system-certs", "--link-mode=copy", f"--python-platform={target}"]
    options += [f"--python={python.program}", f"--constraint={PROJECT / 'requirements.lock'}", f"--target={folder}"]
    run(UV, "pip", "install", *options, *requirements)
    # Libraries' own commands, uv's lock, and where the wheel lay on this machine.
    shutil.rmtree(folder / "bin", ignore_errors=True)
    for leftover in (*folder.glob(".lock"), *folder.glob("*/direct_url.json"), *folder.glob("*/uv_cache.json")):
        leftover.unlink()


def lay_out(wheel: Path, python: Python, agent: Path, server: Path) -> None:
    of_the_agent = (each for each in METADATA["dependencies"] if Requirement(each).name not in SERVER_LIBRARIES)
    install(python, agent / python.libraries, *of_the_agent)
    install(python, agent / python.libraries, "--no-deps", wheel)
    install(python, server / python.libraries, f"bunraku[postgres] @ {wheel.as_uri()}")
    for shared in (agent / python.libraries).iterdir():
        twin = server / python.libraries / shared.name
        shutil.rmtree(twin) if twin.is_dir() else twin.unlink()

    write(agent / "opt/bunraku/pyvenv.cfg", "home = /usr/bin\ninclude-system-site-packages = false\n")
    (agent / "opt/bunraku/bin").mkdir()
    # Absolute, as /opt may itself be a link.
    (agent / "opt/bunraku/bin/python").symlink_to(f"/usr/bin/python{python.version}")
    write(agent / "usr/bin/bunraku", LAUNCHER, 0o755)
    write(agent / SETTINGS, (HERE / "bunraku.toml").read_text())
    for root in (agent, server):
        write(root / f"usr/lib/systemd/system/{root.name}.service", (HERE / f"{root.name}.service").read_text())
        # Never checked against the source: a package replaces both, and need not keep their times.
        options = ["-q", "-j0", "--invalidation-mode=unchecked-hash", "-s", str(root), "-p", "/"]
        run(python.program, "-m", "compileall", *options, root / python.libraries)
        run("chmod", "-R", "u=rwX,go=rX", root)


def build_rpm(package: Package, out: Path) -> None:
    # The system's own folders belong to its packages.
    listed = ["/opt/bunraku", f"/usr/lib/systemd/system/{package.name}.service"]
    if package.has_settings:
        listed += ["/usr/bin/bunraku", "%dir /etc/bunraku", f"%config(noreplace) /{SETTINGS}"]
    spec = [
        *(f"Name: {package.name}", f"Version: {VERSION}", f"Release: {package.python.rpm_release}"),
        f"Summary: {package.summary}",
        *("License: NOASSERTION", f"Packager: {PACKAGER}", "AutoReqProv: no", f"Requires: {package.rpm_needs}"),
        *(f"Recommends: {package.recommends}", "%description", f"{package.summary}."),
        *("%install", 'cp -a "$TREE/." %{buildroot}'),
        *("%post", package.after_install, "%preun", f'if [ "$1" = 0 ]; then {package.before_removal}fi'),
        *("%files", "%defattr(-,root,root,-)", *listed),
    ]
    top = package.root.with_name(f"{package.name}-rpm")
    write(top / "package.spec", "\n".join(spec) + "\n")
    macros = {
        "_topdir": top,
        "_rpmdir": out,
        "_build_name_fmt": "%%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm",
        "_buildhost": "localhost",
        "_binary_payload": "w3.gzdio",
        # The libraries stay as their makers built them.
        "__os_install_post": "%{nil}",
        "debug_package": "%{nil}",
        "_build_id_links": "none",
    }
    command = ["rpmbuild", "-bb", "--quiet", *(f"--define={name} {value}" for name, value in macros.items())]
    run("env", f"TREE={package.root}", *command, top / "package.spec")


def build_deb(package: Package, out: Path) -> None:
    size = sum(path.lstat().st_size for path in package.root.rglob("*")) // 1024
    fields = {
        "Package": package.name,
        "Version": package.python.deb_version,
        "Architecture": subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip(),
        "Maintainer": PACKAGER,
        "Installed-Size": size,
        "Depends": package.deb_needs,
        "Recommends": package.recommends,
        "Section": "admin",
        "Priority": "optional",
        "Description": package.summary,
    }
    control = package.root / "DEBIAN"
    write(control / "control", "".join(f"{name}: {value}\n" for name, value in fields.items()))
    for script, when, body in (
        ("postinst", "configure", package.after_install),
        ("prerm", "remove", package.before_removal),
    ):
        write(control / script, f'#!/bin/sh\nset -e\n[ "$1" = {when} ] || exit 0\n{body}', 0o755)
    if package.has_settings:
        write(control / "conffiles", f"/{SETTINGS}\n")
    run("dpkg-deb", "--root-owner-group", "-Zgzip", "-z3", "--build", package.root, out)


def build_for(python: Python, wheel: Path, out: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        agent = Package(
            "bunraku-agent",
            "An agent for Puppet manifests, and the bunraku command",
            python,
            Path(scratch, "bunraku-agent"),
            f"python{python.version}, libc6 (>= {GLIBC})",
            f"/usr/bin/python{python.version}, glibc >= {GLIBC}",
        )
        server = Package(
            "bunraku-server",
            "Puppet Server, its CA and PuppetDB as one program",
            python,
            Path(scratch, "bunraku-server"),
            f"bunraku-agent (= {python.deb_version}), passwd",
            f"bunraku-agent = {VERSION}-{python.rpm_release}, /usr/sbin/useradd",
            MAKE_ACCOUNT,
            recommends="git, ruby",
        )
        lay_out(wheel, python, agent.root, server.root)
        for package in (agent, server):
            build_rpm(package, out)
            build_deb(package, out)  # Last, as it adds its own folder to the tree.


def main() -> None:
    programs = sys.argv[2:] or [sys.executable]
    if missing := [program for program in ("dpkg-deb", "rpmbuild", *programs) if not shutil.which(program)]:
        sys.exit(f"Install {' and '.join(missing)} first. On Debian, rpmbuild is in the package rpm.")
    pythons = list(map(Python.named, programs))
    out = Path(sys.argv[1]).absolute()
    os.umask(0o022)
    run(UV, "build", "--quiet", "--system-certs", "--wheel", "--no-create-gitignore", "--out-dir", out, PROJECT)
    for python in pythons:
        build_for(python, out / f"bunraku-{VERSION}-py3-none-any.whl", out)


if __name__ == "__main__":
    main()
