"""Runs the services of docker-compose.yml without containers, inside `isolated`.

Each gets a loopback address under its name, its volumes in a mount namespace of its own, and the image's user.
"""

import contextlib
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import yaml

from support import PROJECT

DOCKERFILE = (PROJECT / "Dockerfile").read_text().replace("\\\n", "")
USER = int(re.findall(r"(?m)^USER (\d+)", DOCKERFILE)[-1])
HEALTH_CHECK = re.search(r"(?m)^HEALTHCHECK .*? CMD (.*)", DOCKERFILE)[1]


class Compose:
    def __init__(self, scratch):
        command = ["docker-compose", "--file", PROJECT / "docker-compose.yml", "--profile", "scale", "config"]
        self.services = yaml.safe_load(subprocess.check_output(command))["services"]
        self.addresses = {name: f"127.0.2.{number}" for number, name in enumerate(self.services, 1)}
        self.scratch, self._running = scratch, contextlib.ExitStack()
        with open("/etc/hosts", "w") as hosts:
            hosts.writelines(
                f"{address} {name}\n" for name, address in {"localhost": "127.0.0.1", **self.addresses}.items()
            )

    def start(self, name, program=None, **variables):
        """`program` stands in for the first word of the command."""
        service = self.services[name]
        default = ["bunraku"] if service.get("build", {}).get("target") == "bunraku" else []
        command = [*service.get("entrypoint", default), *service["command"]]
        command[:1] = [program] if program else command[:1]
        mounts = "".join(f"{self._mount(volume)} && " for volume in service.get("volumes", ()))
        script = f'{mounts} exec setpriv --reuid {USER} --regid {USER} --clear-groups "$@"'
        # Their addresses are all that keeps the services' ports apart.
        own = {"BUNRAKU_BIND": self.addresses[name], "FLASK_RUN_HOST": self.addresses[name]}
        env = {"PATH": "/usr/sbin:/usr/bin", "HOME": "/home/bunraku"} | service.get("environment", {}) | own | variables
        with (self.scratch / f"{name}.log").open("w") as log:
            command = ["unshare", "--mount", "sh", "-c", script, "sh", *command]
            process = subprocess.Popen(command, env=env, cwd="/", stdout=log, stderr=log)
        self._running.callback(process.wait, 60)
        self._running.callback(process.send_signal, signal.SIGTERM)
        return process

    def is_healthy(self, name):
        return subprocess.run(["sh", "-c", HEALTH_CHECK.replace("127.0.0.1", self.addresses[name])]).returncode == 0

    def log(self, name):
        return (self.scratch / f"{name}.log").read_text()

    def stop(self):
        self._running.close()

    def _mount(self, volume):
        source, target, *_ = volume.split(":")
        if not source.startswith("/"):
            source = self.scratch / source
            # A new volume starts as a copy of the image's folder.
            if not source.exists():
                subprocess.run(["cp", "-a", target, source], check=True)
        elif not os.path.exists(target):
            Path(target).parent.mkdir(parents=True, exist_ok=True)
            Path(target).mkdir() if os.path.isdir(source) else shutil.copy(source, target)
        return f"mount --bind {source} {target}"
