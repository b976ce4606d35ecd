"""The node classifier, trusted data and the receiver of reports."""

import queue
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import yaml

from bunraku_catalog.errors import BunrakuError
from bunraku_compiler.settings import CompilerSettings
from bunraku_server.settings import ServerSettings
from bunraku_server.worker.classifier import Classifier
from support.server import PRODUCTION, V3, eventually, notices, post_catalog, put_report, running_server, write_files

FILES = {
    "classify": '#!/bin/sh\n[ "$2" = slow.test ] && sleep 600\ncat "$1/$2.yaml"',
    "trust": """#!/bin/sh\necho "{\\"owner\\": \\"$1\\"}" """,
    "environments/production/manifests/site.pp": """
        class web (Integer $port = 80) { notify { 'port': message => $port } }
        notify { 'external': message => $trusted['external'] }
        notify { 'site': message => getvar('site') }
    """,
    "environments/staging/manifests/site.pp": "notify { 'staging': }",
}


class Receiver(BaseHTTPRequestHandler):
    posts = queue.Queue()
    may_answer = threading.Event()

    def do_POST(self):
        self.posts.put((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
        self.may_answer.wait(60)
        self.send_response(200)
        self.end_headers()


@pytest.fixture(scope="module")
def receiver():
    with HTTPServer(("127.0.0.1", 0), Receiver) as listener:
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        yield listener
        listener.shutdown()


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("outside"), FILES)


@pytest.fixture(scope="module")
def server(root, receiver):
    flags = [
        *("--environmentpath", root / "environments", "--classifier-timeout", "2s"),
        *("--external-nodes", f"{root}/classify {root}", "--trusted-external-command", root / "trust"),
        *("--reports", "http", "--reporturl", f"http://user:hunter4@127.0.0.1:{receiver.server_port}/upload"),
    ]
    with running_server(root / "data", *flags) as running:
        yield running


@pytest.fixture
def classified(server, root):
    def enrol(name, answer):
        (root / f"{name}.yaml").write_bytes(answer.encode())
        return server.enrol(name)

    return enrol


@pytest.mark.parametrize(
    ("answer", "port"),
    [
        ("classes:\n  web:\n    port: 8080\nparameters:\n  site: 2026-01-01\n", 8080),
        ("\ufeff---\r\nclasses:\r\n  web:\r\n\r\nparameters: {site: '2026-01-01'}\r\nname: web.test\r\n", 80),
        ("classes: {web: ''}\nparameters:\n  :site: '2026-01-01'\n", 80),
        ("classes: {web: []}\nparameters:\n  site: :2026-01-01\nenvironment: false\n", 80),
        (":classes: [web]\n:parameters:\n  site: '2026-01-01'\n", 80),
    ],
)
def test_classes_parameters_and_trusted_data_reach_the_catalog(classified, answer, port):
    reply = post_catalog(classified("web.test", answer), "web.test")
    assert notices(reply) == {"port": port, "site": "2026-01-01", "external": {"owner": "web.test"}}


def test_a_classifier_is_read_by_the_rules_of_ruby(classified):
    answer = "parameters:\n  site:\n  - 52:54:00:12:34:56\n  - 2001:0:0:0:0:0:0:7\n  - 1,000\n  - 1e3\n"
    reply = post_catalog(classified("web.test", answer), "web.test")
    assert notices(reply)["site"] == ["52:54:00:12:34:56", "2001:0:0:0:0:0:0:7", 1000, "1e3"]


def test_each_program_in_a_folder_gives_trusted_data_under_its_name(tmp_path):
    programs = {"cmdb.sh": '#!/bin/sh\necho "{\\"node\\": \\"$1\\"}"', "racks": "#!/bin/sh\necho [1]", "README": "x"}
    classifier = Classifier(
        ServerSettings(trusted_external_command=str(write_files(tmp_path, programs))), CompilerSettings()
    )
    classifier.check()
    assert classifier.trusted_data("web") == {"cmdb": {"node": "web"}, "racks": [1]}
    write_files(tmp_path, {"cmdb.py": "#!/bin/sh"})
    with pytest.raises(BunrakuError, match="more than one program named 'cmdb'"):
        classifier.trusted_data("web")


def test_the_classifier_chooses_the_environment(classified, server):
    node = classified("staged.test", "environment: staging\nclasses: []")
    assert node.get(f"{V3}/node/staged.test", params=PRODUCTION).json()["environment"] == "staging"
    assert post_catalog(node, "staged.test", check_environment="true").json()["environment"] == "staging"
    assert "staging" in notices(post_catalog(node, "staged.test"))
    trial = {"certname": "staged.test", "environment": "production"}
    assert "staging" in notices(server.admin.post("/puppet/v4/catalog", json=trial))
    insisting = trial | {"options": {"prefer_requested_environment": True}}
    assert "site" in notices(server.admin.post("/puppet/v4/catalog", json=insisting))


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("", "must be a YAML map"),
        ("parameters: {password: hunter5", "not valid YAML"),
        ("classes: web", "`classes` must be"),
        ("parameters: [a]", "`parameters` must be"),
        ("environment: ../etc", "`environment` must be"),
        ("environment: gone", "Could not find environment 'gone'"),
        ("parameters: !!python/object/apply:os.getpid []", "`parameters` must be"),
    ],
)
def test_a_bad_answer_gives_no_catalog(classified, answer, cause):
    reply = post_catalog(classified("bad.test", answer), "bad.test")
    assert (reply.status_code, cause in reply.json()["message"]) == (500, True), reply.text
    assert "hunter5" not in reply.text


@pytest.mark.parametrize(
    ("name", "cause"), [("unknown.test", "exited with status 1"), ("slow.test", "classifier_timeout")]
)
def test_a_classifier_that_fails_gives_no_catalog(server, name, cause):
    reply = post_catalog(server.enrol(name), name)
    assert (reply.status_code, cause in reply.json()["message"]) == (500, True)
    eventually(lambda: not server.workers()[0].children())


def test_reports_reach_the_receiver_and_no_agent_waits_for_it(server, receiver):
    node = server.enrol("reporter.test")
    assert [put_report(node, "reporter.test").json() for _ in range(3)] == [["http"]] * 3
    assert not server.stored("reports", "reporter.test")
    headers, body = Receiver.posts.get(timeout=60)
    tag, _, rest = body.decode().partition("\n")
    assert (tag, yaml.safe_load(rest)["host"]) == ("--- !ruby/object:Puppet::Transaction::Report", "reporter.test")
    assert (headers["Content-Type"], headers["Authorization"]) == ("application/x-yaml", "Basic dXNlcjpodW50ZXI0")
    Receiver.may_answer.set()
    eventually(lambda: 'bunraku_forwarded_reports_total{outcome="sent"} 3' in server.admin.get("/metrics").text)

    receiver.shutdown()
    receiver.server_close()
    assert put_report(node, "reporter.test").status_code == 200
    eventually(lambda: "a report of reporter.test did not reach reporturl" in server.log)
    assert "hunter4" not in server.log
