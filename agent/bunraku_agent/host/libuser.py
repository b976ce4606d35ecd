"""libuser's tools. Unlike the shadow tools, they can make a local account that a directory has too."""

from bunraku_agent.host.processes import run, which

# The host's own configuration may send them to the directory.
_CONFIGURATION = """
[import]
login_defs = /etc/login.defs
default_useradd = /etc/default/useradd
[defaults]
modules = files shadow
create_modules = files shadow
"""


def is_installed() -> bool:
    return bool(which("luseradd") and which("lgroupadd"))


def run_on_local_files(command: list[str]) -> None:
    from tempfile import NamedTemporaryFile

    with NamedTemporaryFile("w") as file:
        file.write(_CONFIGURATION)
        file.flush()
        run(command, variables={"LIBUSER_CONF": file.name})
