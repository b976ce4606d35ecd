"""Files from `https` sources."""

import ssl
import subprocess


def test_a_sites_own_ca_needs_no_more_extensions_than_curl_asks_for(node, web, tmp_path, monkeypatch):
    def issue(name, *more):
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key"]
        command = ["openssl", "req", "-x509", *key, "-subj", f"/CN={name}", "-out", f"{name}.pem", *more]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)

    issue("ca")  # It has no keyUsage.
    issue("web", "-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "subjectAltName=DNS:localhost")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "web.pem", tmp_path / "web.key")
    port = web(lambda request: (200, {}, b"served"), tls)
    code = f"file {{ \"${{d}}/a\": source => 'https://localhost:{port}/a' }}"
    assert node.apply(code).status == 4
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    assert (node.apply(code).status, node.read("a")) == (2, "served")
