"""Fills the disk under a running server. It mounts a tmpfs, so it runs only in a throwaway mount namespace."""

import contextlib
import subprocess
import sys
from pathlib import Path

from support.server import CA, back_up, bucket_url, make_csr, post_catalog, put_report, running_server

disk = Path(sys.argv[1]) / "data"
disk.mkdir()
# Larger than what the filebucket leaves free for everything else.
subprocess.run(["mount", "-t", "tmpfs", "-o", "size=40m", "tmpfs", disk], check=True)

with running_server(disk) as server:
    node = server.enrol("node.test")
    (server.environments / "production/manifests/site.pp").write_text("Notify <<| |>>")

    def write_everything(label):
        return [
            server.anonymous.put(f"{CA}/certificate_request/{label}", content=make_csr(label)),
            post_catalog(node, "node.test", {"label": label}),
            put_report(node, "node.test"),
            back_up(node, label.encode()),
        ]

    assert {reply.status_code for reply in write_everything("before")} == {200}
    with contextlib.suppress(OSError), open(disk / "filler", "wb", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))

    *others, backup = write_everything("during")
    for reply in others:
        assert (reply.status_code, "disk is full" in reply.text) == (503, True), (reply.url, reply.text)
    assert (backup.status_code, "disk is nearly full" in backup.text) == (507, True), backup.text
    assert node.get(bucket_url(b"before")).content == b"before"
    assert server.anonymous.get(f"{CA}/certificate/during").status_code == 404

    (disk / "filler").unlink()
    assert {reply.status_code for reply in write_everything("during")} == {200}
    assert len(server.stored("reports", "node.test")) == 2
    assert server.metric("bunraku_workers_lost_total", cause="error") == 0
    assert "a bug" not in server.log, server.log
print("recovered")
