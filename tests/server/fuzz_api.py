"""Runs schemathesis against a server of its own on loopback.

Usage: PYTHONPATH=tests python tests/server/fuzz_api.py SCHEMATHESIS [ITS FLAGS...]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from support.server import V3, running_server, write_files

FILES = {
    # One client may call everything, so that each route's own code is reached.
    "bunraku.toml": """
        [[access]]
        path = "/*"
        methods = ["GET", "HEAD", "POST", "PUT", "DELETE"]
        certnames = ["fuzzer-that-no-input-names"]
    """,
    "environments/production/manifests/site.pp": "notify { 'facts': message => $facts }",
    "environments/production/modules/motd/files/motd.txt": "hello",
}
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"

with tempfile.TemporaryDirectory() as scratch:
    root = write_files(Path(scratch), FILES)
    flags = ["--config", root / "bunraku.toml", "--environmentpath", root / "environments"]
    with running_server(root / "data", *flags) as server:
        identity = server.identity("fuzzer-that-no-input-names")
        (root / "openapi.json").write_bytes(server.admin.get("/openapi.json").content)
        command = [
            *(sys.argv[1], "run", root / "openapi.json", "--url", server.url, "--checks", CHECKS),
            *("--tls-verify", server.ssl / "certs/ca.pem", "--request-cert", identity),
            *("--phases", "examples,coverage,fuzzing", "--max-examples", "50", "--seed", "1", *sys.argv[2:]),
        ]
        status = subprocess.run(command, cwd=root).returncode
        # A run that had revoked its own certificate would pass on refusals alone.
        server.client(identity).get(f"{V3}/environments").raise_for_status()
    assert "a bug" not in server.log, server.log[server.log.index("a bug") :][:5000]
sys.exit(status)
