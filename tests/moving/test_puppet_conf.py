import tomllib

import pytest

from support.server import write_files

CONF = """\
# Managed by hand.
certname = puppet.example.com
[main]
  server = "puppet.example.com"
  masterport = 8141
  http_proxy_password = hunter2
  reports = log
[master]
  ca_ttl = 1y
  dns_alt_names = old
[server]
  dns_alt_names = puppet, lb.example.com
  hiera_config = ${codedir}/hiera.yaml { owner = root, mode = 640 }
  reports = puppetdb, foreman
  node_terminus = exec
  external_nodes = $confdir/classify --all
  storeconfigs = true
  log_level = notice
[agent]
  runinterval = 15m
  runinterval = 1h
  splay = true
  ca_server = ca.example.com
  ca_port = 8142
  maxwaitforcert = unlimited
  splaylimit = soon
  csr_attributes = $vardir/csr.yaml
  environment = staging # for now
"""


@pytest.fixture
def conf(tmp_path):
    folder = tmp_path / "puppetlabs/puppet"
    return write_files(folder, {"puppet.conf": CONF, "autosign.conf": "", "fileserver.conf": ""}) / "puppet.conf"


@pytest.mark.parametrize("saved", [CONF, "\ufeff" + CONF.replace("\n", " \r\n")])
def test_settings_carry_over_and_the_rest_are_listed(bunraku, conf, saved, tmp_path):
    conf.write_bytes(saved.encode())
    said, folder, code = bunraku("import", "--puppet-conf", conf), conf.parent, tmp_path / "puppetlabs/code"
    assert tomllib.loads(said.out) == {
        "server": {
            "certname": "puppet.example.com",
            "dns_alt_names": ["puppet", "lb.example.com"],
            "environmentpath": [f"{code}/environments"],
            "basemodulepath": [f"{code}/modules", "/opt/puppetlabs/puppet/modules"],
            "hiera_config": f"{code}/hiera.yaml",
            "autosign": f"{folder}/autosign.conf",
            "ca_ttl": "1y",
            "external_nodes": f"{folder}/classify --all",
            "reports": ["store", "foreman"],
            "log_level": "info",
            "puppet_settings": {
                "vardir": "/opt/puppetlabs/server/data/puppetserver",
                "confdir": str(folder),
                "ssldir": f"{folder}/ssl",
                "server": "puppet.example.com",
            },
        },
        "agent": {
            "certname": "puppet.example.com",
            "server": "puppet.example.com",
            "serverport": 8141,
            "ca_server": "ca.example.com:8142",
            "ssldir": f"{folder}/ssl",
            "runinterval": "15m",
            "splay": True,
        },
    }
    remarks = [line.removeprefix(f"{folder}/").split(": ")[:2] for line in said.err.splitlines()]
    assert sorted(remarks) == [
        [
            "/opt/puppetlabs/server/data/puppetserver stays the vardir",
            "the server's user must be able to read and write it",
        ],
        ["fileserver.conf is not converted", "list its mounts in the table mounts"],
        ["puppet.conf:10", "[master] dns_alt_names gives way to line 12"],
        ["puppet.conf:14", "reports"],
        ["puppet.conf:17", "[server] storeconfigs has no counterpart"],
        ["puppet.conf:21", "[agent] runinterval gives way to line 20"],
        ["puppet.conf:26", "splaylimit is left out of [agent]"],
        ["puppet.conf:27", "csr_attributes is left out of [agent]"],
        ["puppet.conf:28", "environment is left out of [agent]"],
        ["puppet.conf:6", "[main] http_proxy_password has no counterpart"],
        ["puppet.conf:7", "[main] reports gives way to line 14"],
    ]
    assert "hunter2" not in said.out + said.err


def test_an_agents_files_follow_the_folders_that_were_moved(bunraku, conf):
    conf.write_text(
        "[agent]\nvardir = /v\npublicdir = /p\nclassfile = /c\npostrun_command = a b\nlogdest = syslog,/l\n"
    )
    agent = tomllib.loads(bunraku("import", "--puppet-conf", conf).out)["agent"]
    assert agent == {
        "ssldir": f"{conf.parent}/ssl",
        "postrun_command": "a b",
        "logdest": ["syslog", "/l"],
        "lastrunfile": "/p/last_run_summary.yaml",
        "classfile": "/c",
        "resourcefile": "/v/state/resources.txt",
        "agent_disabled_lockfile": "/v/state/agent_disabled.lock",
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"[main]\npassword hunter2\n", "puppet.conf:2: expected `name = value`"),
        (b"[production]\n", "puppet.conf:1: Puppet has no section [production]"),
        (CONF.encode("utf-16"), "is not text in UTF-8"),
    ],
)
def test_a_file_that_puppet_would_refuse_is_refused(bunraku, conf, text, cause):
    conf.write_bytes(text)
    said = bunraku("import", "--puppet-conf", conf, status=1)
    assert (said.out, cause in said.err, "hunter2" in said.err) == ("", True, False)


def test_the_vardir_is_the_one_that_puppet_server_used(bunraku, conf):
    def folders():
        return tomllib.loads(bunraku("import", "--puppet-conf", conf).out)["server"]["puppet_settings"]

    conf.write_text("[main]\nvardir = /srv/main\nssldir = $vardir/ssl\n[server]\nvardir = /srv/server\n")
    assert (folders()["vardir"], folders()["ssldir"]) == ("/srv/server", "/srv/server/ssl")
    text = "jruby-puppet: {\n  # server-var-dir: /srv/old\n  server-var-dir: /srv/jruby\n}\n"
    write_files(conf.parents[1], {"puppetserver/conf.d/puppetserver.conf": text})
    assert folders()["vardir"] == "/srv/jruby"
