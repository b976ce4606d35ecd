"""Where Puppet's ssldir keeps each file."""

from pathlib import Path

from bunraku_ca import names


class SslPaths:
    """The files of one identity: a node's, a server's or another client's."""

    def __init__(self, folder: Path, certname: str) -> None:
        names.check_certname(certname)
        self.certname = certname
        self.ca_file = folder / "certs/ca.pem"
        self.crl_file = folder / "crl.pem"
        self.certificate_file = folder / f"certs/{certname}.pem"
        self.key_file = folder / f"private_keys/{certname}.pem"
        self.request_file = folder / f"certificate_requests/{certname}.pem"
