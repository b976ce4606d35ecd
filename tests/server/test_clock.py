"""A server whose clock jumps."""

import subprocess
import time
from pathlib import Path

import pytest

from bunraku_ca.chain import load_crls
from support.faults import given
from support.server import CA, back_up, bucket_url, eventually, notices, post_catalog, put_report

pytestmark = pytest.mark.scenario
SITE = """
node /^web/ { @@notify { $trusted[certname]: message => $facts[ip] } }
node lb { Notify <<| |>> }
"""


class Clock:
    """The wall clock of a server that is started with `env`."""

    def __init__(self, folder):
        self.file = folder / "shift"
        library = folder / "clock.so"
        source = Path(__file__).with_name("shifted_clock.c")
        subprocess.run(["cc", "-w", "-shared", "-fPIC", f'-DSHIFT="{self.file}"', "-o", library, source], check=True)
        self.env = {"LD_PRELOAD": str(library)}

    def put_ahead(self, seconds):
        new = self.file.with_suffix(".new")
        new.write_text(str(seconds))
        new.replace(self.file)


def test_a_clock_that_was_fast_is_put_right(serve, tmp_path):
    clock = Clock(tmp_path)
    server = serve(SITE, env=clock.env)
    web, balancer = server.enrol("web"), server.enrol("lb")
    clock.put_ahead(3600)
    post_catalog(web, "web", {"ip": "192.0.2.1"})
    given(notices(post_catalog(balancer, "lb")) == {"web": "192.0.2.1"}, "the first export is collected")
    clock.put_ahead(0)
    post_catalog(web, "web", {"ip": "192.0.2.2"})
    assert [row["value"] for row in server.stored("facts/ip", "web")] == ["192.0.2.2"]
    assert notices(post_catalog(balancer, "lb")) == {"web": "192.0.2.2"}


def test_exports_outlast_the_servers_own_downtime(serve, tmp_path):
    """An empty set would purge a balancer's pool, so even a refusal is better."""
    clock = Clock(tmp_path)
    server = serve(SITE, env=clock.env)
    post_catalog(server.enrol("web"), "web", {"ip": "192.0.2.1"})
    given("web" in notices(post_catalog(server.enrol("lb"), "lb")), "the export is collected")
    server.stop()
    clock.put_ahead(8 * 86400)
    server = serve(SITE, env=clock.env)
    time.sleep(3)
    reply = post_catalog(server.enrol("lb"), "lb")
    assert reply.is_error or "web" in notices(reply)


def test_one_start_with_a_clock_that_is_years_ahead_loses_nothing(serve, tmp_path):
    clock = Clock(tmp_path)
    server = serve(SITE, env=clock.env)
    post_catalog(server.enrol("web"), "web", {"ip": "192.0.2.1"})
    put_report(server.enrol("web"), "web")
    back_up(server.enrol("web"), b"saved")
    server.stop()
    clock.put_ahead(10 * 365 * 86400)
    server = serve(SITE, env=clock.env)
    time.sleep(1)
    server.stop()
    clock.put_ahead(0)
    server = serve(SITE, env=clock.env)
    assert notices(post_catalog(server.enrol("lb"), "lb")) == {"web": "192.0.2.1"}
    assert len(server.stored("reports", "web")) == 1
    assert server.enrol("web").get(bucket_url(b"saved")).content == b"saved"
    (crl,) = load_crls(server.anonymous.get(f"{CA}/certificate_revocation_list/ca").text)
    assert crl.last_update_utc.timestamp() < time.time()


def test_the_server_deletes_backups_that_have_had_their_lifetime(serve):
    server = serve("", "--bucket-ttl", "1s")
    back_up(server.enrol("web"), b"saved").raise_for_status()
    time.sleep(2)
    # This notes the server's uptime, as its own round would within a minute.
    server.admin.post("/pdb/admin/v1/cmd", json={"command": "clean", "version": 1, "payload": []}).raise_for_status()
    server.stop()
    node = serve("", "--bucket-ttl", "1s").enrol("web")
    assert eventually(lambda: node.get(bucket_url(b"saved")).status_code == 404, 10)
