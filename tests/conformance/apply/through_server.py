"""Takes the arguments of `bunraku apply`, and does the same through a server and `bunraku agent`.

It lets an apply case run the other way. It must run inside `isolated`.
"""

import argparse
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

from support import BUNRAKU
from support.server import running_server

parser = argparse.ArgumentParser()
for name in ("command", "manifest", "--modulepath", "--puppet-version"):
    parser.add_argument(name)
given, flags = parser.parse_known_args()
version = ["--puppet-version", given.puppet_version]

with running_server("/var/lib/bunraku/server", "--basemodulepath", given.modulepath, *version) as server:
    (server.environments / "production/manifests/site.pp").write_bytes(Path(given.manifest).read_bytes())
    where = ["--server", "localhost", "--serverport", str(server.port), "--key-type", "ec"]
    status = subprocess.call([BUNRAKU, "agent", "--onetime", "--no-usecacheonfailure", *where, *version, *flags])
sys.exit(status)
