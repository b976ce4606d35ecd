"""Usage: isolated python compare_noop.py [NODE]

Runs the stock agent and this one with --test --noop as a node of the shared site, against `bunraku server`.
Fails unless both name the same resources as out of sync, as failed, and as skipped.
"""

import json
import shutil
import socket
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import yaml

from support import BUNRAKU, SHARED
from support.server import running_server

if socket.gethostname() != "sandbox":
    sys.exit(__doc__)
node = sys.argv[1] if sys.argv[1:] else "web03.ams.example.test"
site, scratch = SHARED / "cases/site", Path("/srv/compare")
forge = subprocess.check_output([SHARED / "bin/forge-modules"], text=True).strip()

# Both agents send the node's recorded facts, less those that tell stock's providers which programs are here.
recorded = json.loads((site / f"facts/{node}.json").read_text())
local = ("augeas", "client", "facterversion", "ip6tables", "iptables", "path", "puppet", "ruby")
Path("/etc/facter/facts.d").mkdir(parents=True, exist_ok=True)
Path("/etc/facter/facts.d/node.json").write_text(
    json.dumps({k: v for k, v in recorded.items() if not k.startswith(local)})
)

# As it stands the site has a cycle, which both agents refuse: apt's files are root's, so they need User[root],
# and that comes after the packages. In this copy the resource manages another account.
shutil.copytree(site / "environments", scratch / "environments")
accounts = scratch / "environments/production/site-modules/profile/manifests/base/accounts.pp"
accounts.write_text(accounts.read_text().replace("user { 'root':", "user { 'games':"))

code = ["--environmentpath", scratch / "environments", "--basemodulepath", forge, "--puppet-version", "7"]
with running_server(scratch / "server", *code) as server:
    common = ["agent", "--test", "--noop", "--server", "localhost", "--serverport", str(server.port)]
    common += ["--certname", node, "--ssldir", scratch / "ssl"]
    stock = subprocess.run(
        ["puppet", *common, "--keylength", "2048", "--lastrunreport", scratch / "stock.yaml"], capture_output=True
    )
    ours = subprocess.run(
        [BUNRAKU, *common, "--data-dir", scratch / "ours", "--puppet-version", "7"], capture_output=True
    )

if not (scratch / "stock.yaml").exists():
    sys.exit(f"the stock agent wrote no report:\n{stock.stderr.decode()}")
reports = {
    "stock": yaml.load((scratch / "stock.yaml").read_text(), yaml.CBaseLoader),
    "bunraku": json.loads((scratch / "ours/last_run_report.json").read_text()),
}
differences = int(stock.returncode != ours.returncode or ours.returncode == 1)
print(f"exit codes: stock {stock.returncode}, bunraku {ours.returncode}")
for state in ("out_of_sync", "failed", "skipped"):
    theirs, own = (
        {name for name, status in report["resource_statuses"].items() if status[state] in (True, "true")}
        for report in reports.values()
    )
    print(f"{state}: stock {len(theirs)}, bunraku {len(own)}")
    for name in sorted(theirs ^ own):
        print(f"  only {'stock' if name in theirs else 'bunraku'}: {name}")
    differences += len(theirs ^ own) + (state == "out_of_sync" and not own)
if differences:
    sys.exit(f"stock said:\n{stock.stderr.decode()[-6000:]}\nbunraku said:\n{ours.stderr.decode()[-6000:]}")
