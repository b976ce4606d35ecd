"""What a run leaves for operators and their monitoring: summaries, logs, and the commands around it."""

import json
import re

import pytest
import yaml

from support import BUNRAKU
from support.agent import on_a_copy_of_the_host
from support.server import running_server, write_files

CODE = """
    class a::b { d { 'One': } file { '/srv/t/X': content => 'x' } }
    define d { notify { 'Hi': } }
    node default { include a::b }
    schedule { s: } exec { '/bin/false': } tidy { '/srv/none': }
"""


def summary(node):
    return yaml.safe_load((node.data_dir / "last_run_summary.yaml").read_text())


@pytest.mark.host
@pytest.mark.needs("root", "stock")
def test_the_files_and_the_output_are_puppets(tmp_path):
    (tmp_path / "site.pp").write_text(CODE)
    on_a_copy_of_the_host(f"""
        run() {{
          local to={tmp_path}/$1; shift; rm -f X /var/cache/puppet/{{public/*,state/*.txt}}
          "$@" {tmp_path}/site.pp -v --evaltrace --summarize --write-catalog-summary --color true -E production \\
            -l console,$to/a.log -l $to/a.json -l $to/a.jsonl >out 2>err
          cp -p out err /var/cache/puppet/{{public/last_run_summary.yaml,state/*.txt}} $to
        }}
        run theirs puppet apply
        run ours {BUNRAKU} apply --puppet-version 7
    """)

    def seen(side):
        def read(name):
            return (tmp_path / side / name).read_text()

        def about_hi(text):
            return [re.sub(r"\d+", "N", line) for line in text.splitlines() if "Hi" in line]

        figures = yaml.safe_load(read("last_run_summary.yaml"))
        figures["version"]["config"] = type(figures["version"]["config"])
        figures["time"] = [type(figures["time"][name]) for name in ("config_retrieval", "file", "total", "last_run")]
        figures["resources"]["total"] -= 7 * (side == "theirs")  # Its built-in schedules and filebucket.
        entries = [*json.loads(read("a.json") + "]"), *map(json.loads, read("a.jsonl").splitlines())]
        return {
            "summary": figures,
            "order": re.findall(r"(?m)^\w+:$", read("last_run_summary.yaml")),
            "modes": [path.stat().st_mode for path in sorted((tmp_path / side).glob("*.[ty][xa]*"))],
            "lists": [read("classes.txt"), sorted(read("resources.txt").split())],
            "console": about_hi(read("out")),
            "error": read("err").splitlines()[-1].partition("/returns")[0],
            "summarize": re.search(r"(?s)Changes:.*Out of sync: \d+", read("out"))[0],
            "file": about_hi(read("a.log")),
            "json": [(each["level"], each["source"], each.keys()) for each in entries if "Hi" in each["source"]],
        }

    assert seen("ours") == seen("theirs")


@pytest.mark.host
@pytest.mark.needs("root", "stock")
def test_a_host_with_no_puppet_gets_its_folders_and_syslog_its_tag():
    output = on_a_copy_of_the_host("""
        rm -rf /var/cache/puppet
        mount -t tmpfs tmpfs /dev; mknod -m 666 /dev/null c 1 3
        python3 -uc 'import socket
        log = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM); log.bind("/dev/log")
        while True: print(log.recv(999).decode())' >syslog &
        until [[ -e /dev/log ]]; do sleep 0.05; done
        expect 2 'notify { n: message => "100%s\\nmore", loglevel => warning }' -l syslog --syslogfacility local0
        same "$(cat /run/output)" ''
        until grep -q Applied syslog; do sleep 0.05; done; cat syslog
        same "$(stat -c %a /opt/puppetlabs/puppet/public{,/last_run_summary.yaml} | xargs)" '755 640'
    """)
    assert re.search(
        r"<132>.* puppet-user\[\d+\]: \(/Stage\[main\]/Main/Notify\[n\]/message\) .*100%s\n.*\) more", output
    )


@pytest.mark.parametrize(
    ("prerun", "postrun", "status", "order", "reported"),
    [(0, 0, 2, "pre run post", "changed"), (1, 0, 1, "pre post", "failed"), (0, 1, 1, "pre run post", "changed")],
)
def test_commands_before_and_after(node, prerun, postrun, status, order, reported):
    flags = [
        f"--{name}run_command=echo {name} | tee -a {node.d}/order; exit {code}"
        for name, code in (("pre", prerun), ("post", postrun))
    ]
    outcome = node.apply('exec { "echo run >>${d}/order": }', *flags)
    assert (outcome.status, node.read("order").split(), outcome.report["status"]) == (status, order.split(), reported)
    assert ("Could not run command from p" in json.dumps(outcome.report["logs"])) == (status == 1)
    assert (summary(node)["version"]["config"] is None) == bool(prerun)


def test_the_summary_keeps_its_mode_and_a_name_stays_text(node):
    node.apply("")
    (node.data_dir / "last_run_summary.yaml").chmod(0o644)
    node.apply("", "-E", "no")
    assert (node.data_dir / "last_run_summary.yaml").stat().st_mode & 0o777 == 0o644
    assert summary(node)["application"]["converged_environment"] == "no"
    assert not (node.data_dir / "classes.txt").exists()


def test_a_log_file_gets_a_fatal_error_too_and_a_bad_destination_stops_the_run(node):
    outcome = node.apply("fail('no good')", "--logdest", node.d / "logs/run.log")
    assert (outcome.status, outcome.output, "no good" in node.read("logs/run.log")) == (1, "", True)
    outcome = node.apply('file { "${d}/made": ensure => file }', "--logdest", "run.log")
    assert (outcome.status, "absolute path" in outcome.output, "made" in node.names()) == (1, True, False)


def test_a_log_file_that_cannot_be_written_loses_no_message(node):
    outcome = node.apply("notify { kept: }", "--logdest", "/dev/full")
    assert (outcome.status, "No space left" in outcome.output, "Notice: kept" in outcome.output) == (2, True, True)


@pytest.mark.scenario
@pytest.mark.needs("ruby")
def test_an_agents_files_and_the_settings_that_its_facts_see(node, tmp_path):
    names = "runinterval environment server_list ca_server ca_port serverport tags splay lastrunfile"
    fact = f"Facter.add(:seen) {{ setcode {{ %i[{names}].map {{ |name| Puppet[name] }} }} }}"
    code = "class c { notify { 'Seen': message => String([$facts['seen'], $facts['agent_specified_environment']]) } }"
    with running_server(tmp_path / "server") as server:
        files = {"modules/m/lib/facter/seen.rb": fact, "manifests/site.pp": f"{code} include c"}
        write_files(server.environments / "staging", files)
        address = f"localhost:{server.port}"
        flags = ["agent", "-t", "-E", "staging", "--certname", "a.test", "--key-type", "ec", "--runinterval", "5m"]
        flags += ["--server-list", address, "--ca-server", address, "--tags", "c,d"]
        outcome = node.command(*flags)
    seen = [300, "staging", [["localhost", str(server.port)]], "localhost", server.port, server.port, "c,d", False]
    assert (
        str([[*seen, f"{node.data_dir}/last_run_summary.yaml"], "staging"]).replace("False", "false") in outcome.output
    )
    assert [(node.data_dir / name).read_text() for name in ("classes.txt", "resources.txt")] == [
        "settings\nc\n",
        "notify[seen]\n",
    ]
    assert (summary(node)["application"]["run_mode"], summary(node)["changes"]) == ("agent", {"total": 1})

    away = node.command(*flags, "--prerun-command", f"touch {node.d}/pre", "--postrun-command", f"touch {node.d}/post")
    assert (away.status, node.names(), summary(node)["version"]["config"]) == (1, ["post"], None)
