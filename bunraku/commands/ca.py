"""`bunraku ca`. It works on the database, so a running server sees each change at its next request."""

import argparse
import json
import sys
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bunraku.commands.shared.admin import add_actions, local_actor
from bunraku.commands.shared.remote import remote_server
from bunraku.commands.shared.server_settings import adopt_server_settings
from bunraku.commands.shared.tables import print_columns
from bunraku.settings import add_settings, flag_type, load_settings
from bunraku_ca.settings import AuthoritySettings
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import Json
from bunraku_server.settings import ClientSettings, DataSettings

if TYPE_CHECKING:
    from bunraku.commands.shared.client import Client
    from bunraku_ca.status import State
    from bunraku_server.data.folder import DataDir

_Rows = list[dict[str, Json]]

_ACTIONS = {
    "list": ("Show waiting requests, or every certificate.", "--all"),
    "sign": ("Sign waiting requests.", "web1.example.com"),
    "revoke": ("Revoke every certificate of a name.", "web1.example.com"),
    "clean": ("Revoke, and free the name for a new request.", "web1.example.com"),
    "generate": ("Make a key and a certificate for a client.", "puppetboard --ssldir /etc/puppetboard/ssl"),
    "import": ("Take over a Puppet Server's CA, before the first start.", "/etc/puppetlabs/puppetserver/ca"),
    "export": ("Write the CA as a Puppet Server's, to move back.", "/root/ca-for-puppet"),
    "extend": ("Lengthen the CA's life, with the same key.", "--ca-lifetime 15y"),
    "replace": ("Make a new CA, when the key is lost or stolen. Every node must then enrol again.", "--yes"),
}
_ON_THE_HOST = ("generate", "import", "export", "extend", "replace")
_SETTINGS = {
    "sign": ("allow_subject_alt_names", "allow_authorization_extensions"),
    "extend": ("ca_lifetime",),
    "replace": ("ca_lifetime",),
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example:\n  bunraku ca list\n  bunraku ca sign web1.example.com"
    parsers = add_actions(parser, _ACTIONS, _ON_THE_HOST)
    for name, settings in _SETTINGS.items():
        add_settings(parsers[name], AuthoritySettings, settings)
    for name in ("list", "sign", "revoke", "clean", "generate"):
        parsers[name].add_argument("names", nargs="*", metavar="CERTNAME", help="The names to act on.")
        parsers[name].add_argument(
            "--certname",
            action="append",
            default=[],
            metavar="A,B",
            help="The certnames, as `puppetserver ca` takes them.",
        )
    for name in ("sign", "generate"):
        parsers[name].add_argument(
            "--ca-ttl",
            "--ca_ttl",
            dest="ttl",
            type=flag_type(timedelta),
            metavar="TIME",
            help="How long it lasts. If that is less than the server's ca_ttl, it is never renewed.",
        )
    parsers["list"].add_argument("--all", action="store_true", help="Signed and revoked certificates too.")
    parsers["list"].add_argument("--replaced", action="store_true", help="The names that only a former CA certified.")
    parsers["replace"].add_argument("--yes", action="store_true", help="Confirm it. It cannot be undone.")
    parsers["sign"].add_argument("--all", action="store_true", help="Every waiting request.")
    generate = parsers["generate"].add_argument
    generate("--ssldir", type=Path, metavar="DIR", help="Where the files go. Default: the server's own ssl folder.")
    generate("--subject-alt-names", default="", metavar="A,B", help="Other names, each a host or IP:ADDRESS.")
    generate("--admin", action="store_true", help="Give it the admin's powers (pp_cli_auth).")
    parsers["import"].add_argument("folder", type=Path, metavar="DIR", help="Puppet's cadir, which is only read.")
    parsers["export"].add_argument("folder", type=Path, metavar="DIR", help="A new folder. It will hold the CA's key.")
    parsers["extend"].add_argument(
        "--root-key", type=Path, metavar="FILE", help="The issuer's key, for an intermediate."
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.action in _ON_THE_HOST:
        if any(name in arguments for name in vars(ClientSettings())):
            raise BunrakuError(f"`ca {arguments.action}` works with keys, so it runs only on the server's host")
    elif server := remote_server(arguments):
        with server:
            return _show(_ask(server, arguments), arguments)
    from bunraku_server.data.folder import DataDir
    from bunraku_server.data.outages import worded_failures

    adopt_server_settings(arguments, AuthoritySettings)
    settings = load_settings(DataSettings, arguments), load_settings(AuthoritySettings, arguments)
    if arguments.action in ("import", "export"):
        with worded_failures():
            _move(*settings, arguments)
        return 0
    if arguments.action == "replace":
        with worded_failures():
            _replace(*settings, arguments)
        return 0
    with worded_failures(), DataDir(*settings) as data:
        rows = _extend(data, arguments) if arguments.action == "extend" else _act(data, arguments)
    return _show(rows, arguments)


def _show(rows: _Rows, arguments: argparse.Namespace) -> int:
    if arguments.json:
        print(json.dumps(rows, indent=2))
    elif rows:
        _print_table(rows)
    elif arguments.action == "list" and arguments.replaced:
        print("No name has only a former CA's certificate.", file=sys.stderr)
    elif arguments.action in ("list", "sign"):
        print("No requests are waiting.", file=sys.stderr)
    return 0


def _names(arguments: argparse.Namespace) -> list[str]:
    """None are given only to list, or with --all."""
    action, everything = arguments.action, getattr(arguments, "all", False)
    names = [*dict.fromkeys(name for given in (*arguments.names, *arguments.certname) for name in given.split(","))]
    if names and everything:
        raise BunrakuError("give certnames or --all, not both")
    if action == "list" and arguments.replaced and (names or everything):
        raise BunrakuError("give --replaced without certnames or --all")
    if action != "list" and not names and not everything:
        raise BunrakuError(f"name the certnames to {action}")
    return names


def _listed_state(arguments: argparse.Namespace) -> "State | None":
    if arguments.replaced:
        return "replaced"
    return None if arguments.all else "requested"


def _ask(server: "Client", arguments: argparse.Namespace) -> Json:
    names, path = _names(arguments), "/bunraku/v1/certificates"
    if arguments.action == "list":
        return server.get(path, name=names, state=_listed_state(arguments))
    if arguments.action == "sign":
        ttl = None if arguments.ttl is None else arguments.ttl.total_seconds()
        return server.post(f"{path}/sign", {"names": names or None, "ttl": ttl})
    return server.post(f"{path}/{arguments.action}", {"names": names})


def _act(data: "DataDir", arguments: argparse.Namespace) -> _Rows:
    """Does it, and returns what is to be shown."""
    from bunraku_server.fleet import certificates

    names = _names(arguments)
    match arguments.action:
        case "sign":
            return certificates.sign(data, local_actor(), names or None, arguments.ttl)
        case "revoke":
            return certificates.revoke(data, local_actor(), names)
        case "clean":
            return certificates.clean(data, local_actor(), names)
        case "generate":
            _generate(data, names, arguments)
            return certificates.listed(data, names, None)
    return certificates.listed(data, names, _listed_state(arguments))


def _move(data: DataSettings, authority: AuthoritySettings, arguments: argparse.Namespace) -> None:
    from bunraku_ca.chain import label
    from bunraku_catalog.wording import counted, printable
    from bunraku_server.puppet_import.authority import export_authority, import_authority

    if arguments.action == "import":
        ca, verb, folder = import_authority(arguments.folder, data, authority), "Imported", data.data_dir
    else:
        ca, verb, folder = export_authority(data, arguments.folder), "Exported", arguments.folder
    name = label(ca.chain.certificates[0].subject)
    counts = {"certificates": len(ca.issued), "revocations": len(ca.revoked), "requests": len(ca.requests)}
    if arguments.json:
        print(json.dumps({"name": name, **counts, "remarks": ca.remarks}, indent=2))
        return
    tally = ", ".join(counted(count, noun.removesuffix("s")) for noun, count in counts.items())
    print(*map(printable, [f"{verb} '{name}' into {folder}: {tally}.", *ca.remarks]), sep="\n")


def _replace(data: DataSettings, authority: AuthoritySettings, arguments: argparse.Namespace) -> None:
    from bunraku_ca.chain import label
    from bunraku_ca.status import fingerprint
    from bunraku_catalog.wording import counted, printable
    from bunraku_server.data.folder import DataDir
    from bunraku_server.data.new_authority import replace_ca
    from bunraku_server.fleet.audit import AuditLog

    if not arguments.yes:
        raise BunrakuError(
            f"this would make a new CA in {data.data_dir}, and shut out every node until you enrol it again. "
            "If the old key is lost, so are exported secrets until their nodes have run. "
            "Stop every server, and confirm with --yes"
        )
    certificate, awaited, revoked, lost = replace_ca(data, authority)
    name, digest = label(certificate.subject), fingerprint(certificate)
    with DataDir(data, authority) as replaced:
        AuditLog(replaced).record(local_actor(), "replace-ca", ["ca"], digest)
    if arguments.json:
        lists = {"replaced": awaited, "revoked": revoked, "lost_secrets": lost}
        print(json.dumps({"name": name, "fingerprint": digest, **lists}, indent=2))
        return
    lines = [
        f"The new CA is '{name}': (SHA256) {digest}",
        f"Give nodes {data.data_dir / 'ssl/certs/ca.pem'}, and give other servers the new key. Then take a new backup.",
        f"{counted(len(awaited), 'name')} must enrol again: see `bunraku ca list --replaced`.",
        *(f"Revoked {each}, which had expired or had two keys. Clean it before it enrols." for each in revoked),
        *(f"Lost until {node} exports it again: {each}" for node, listed in lost.items() for each in listed),
    ]
    print(*map(printable, lines), sep="\n")


def _generate(data: "DataDir", names: list[str], arguments: argparse.Namespace) -> None:
    from bunraku_ca.ssldir import SslDir
    from bunraku_server.fleet.audit import AuditLog

    alt_names = [name.strip() for name in arguments.subject_alt_names.split(",") if name.strip()]
    for ssldir in [SslDir(arguments.ssldir or data.path / "ssl", name) for name in names]:
        detail = "generated for an admin" if arguments.admin else "generated"
        audit = AuditLog(data).entry(local_actor(), "sign", [ssldir.certname], detail)
        ssldir.generate(data.authority, alt_names, arguments.admin, arguments.ttl, also=audit)
        print(f"Wrote {ssldir.key_file} and {ssldir.certificate_file}", file=sys.stderr)


def _extend(data: "DataDir", arguments: argparse.Namespace) -> _Rows:
    from bunraku_ca.keys import read_key
    from bunraku_ca.status import Status
    from bunraku_server.fleet.audit import AuditLog
    from bunraku_server.fleet.certificates import described

    authority = data.authority
    certificate = authority.extend(authority.settings.ca_lifetime, arguments.root_key and read_key(arguments.root_key))
    print(
        f"Puppet 8 agents fetch the new certificate within a day. Copy {data.ssl.ca_file} to others.", file=sys.stderr
    )
    data.ssl.copy_trust(authority)
    AuditLog(data).record(local_actor(), "extend-ca", ["ca"], f"until {certificate.not_valid_after_utc.date()}")
    return described(data, [Status("ca", "signed", certificate)])


def _print_table(rows: list[dict[str, Any]]) -> None:
    table = [("NAME", "STATE", "EXPIRES", "FINGERPRINT (SHA256)", "ALSO")]
    for row in rows:
        others = [name for name in row["subject_alt_names"] if name != f"DNS:{row['name']}"]
        # A requester chooses the values. Quoted, none can pass for another item.
        held = [f"{name}={value!r}" for name, value in (row["authorization_extensions"] | row["extensions"]).items()]
        admin = ["ASKS TO BE AN ADMIN" if row["state"] == "requested" else "ADMIN"] if row["admin"] else []
        expires = row.get("not_after", "-")[:10]
        table.append((row["name"], row["state"], expires, row["fingerprint"], " ".join(admin + others + held)))
    print_columns(table)
