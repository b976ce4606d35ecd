"""Where the server keeps its data, whom it answers, and its limits."""

import os
import shlex
from dataclasses import dataclass, field, replace
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal

from bunraku_catalog.errors import BunrakuError


def _default_data_dir() -> Path:
    system = Path("/var/lib/bunraku/server")
    return system if os.geteuid() == 0 or os.access(system, os.W_OK) else Path.home() / ".local/share/bunraku/server"


@dataclass(frozen=True, kw_only=True)
class DataSettings:
    data_dir: Annotated[
        Path,
        "The server's keys and database. Default: /var/lib/bunraku/server, or ~/.local/share/bunraku/server.",
        "The server's data",
    ] = field(default_factory=_default_data_dir)
    database_url: Annotated[str | None, "postgresql://USER@HOST/NAME. Default: SQLite, in the data folder."] = None


@dataclass(frozen=True, kw_only=True)
class ClientSettings:
    url: Annotated[str | None, "The server to ask, such as https://puppet.example.com:8140.", "From another host"] = (
        None
    )
    cacert: Annotated[Path | None, "The certificate of its CA. Default: the authorities that this host trusts."] = None
    token_file: Annotated[Path | None, "A file that holds a token. Default: the token in BUNRAKU_TOKEN."] = None
    client_cert: Annotated[Path | None, "An admin's certificate, in place of a token."] = None
    client_key: Annotated[Path | None, "Its key, if that is in another file."] = None


@dataclass(frozen=True, kw_only=True)
class ServerSettings:
    certname: Annotated[
        str | None, "The server's name. Default: the one it had, or else this host's full name.", "Names and ports"
    ] = None
    dns_alt_names: Annotated[tuple[str, ...], "Its other names, each a host or IP:ADDRESS."] = ("puppet", "localhost")
    bind: Annotated[str, "The address to listen on; `::` takes IPv6 and IPv4."] = "0.0.0.0"
    port: Annotated[int, "The port that serves everything."] = 8140
    pdb_port: Annotated[int | None, "A second port, for PuppetDB's API alone, such as 8081."] = None
    pdb_plain_port: Annotated[int | None, "PuppetDB's queries without TLS or identity, on 127.0.0.1 only."] = None
    proxy_protocol_from: Annotated[
        tuple[str, ...], "The addresses or networks of balancers that start each connection with a PROXY header."
    ] = ()

    workers: Annotated[
        int | None, "How many catalogs are compiled at once. Default: one a core, up to 8.", "Compile workers"
    ] = None
    fronts: Annotated[int | None, "How many processes answer requests. Default: one for every 4 workers."] = None
    catalog_cache: Annotated[bool, "Allow a node's last catalog to be served again when no input has changed."] = True
    reuse_check_share: Annotated[float, "The share of reused catalogs that are compiled, to compare."] = 0.005
    compile_timeout: Annotated[timedelta, "Kill a compile that takes longer."] = timedelta(seconds=120)
    compile_memory: Annotated[int, "Kill a worker that holds more memory, with its Ruby process."] = 2 * 2**30
    max_queue: Annotated[int, "How many catalog requests may wait for a worker; more get 503."] = 128
    queue_timeout: Annotated[timedelta, "How long a request may wait for a worker."] = timedelta(seconds=60)

    control_repo: Annotated[str | None, "The git URL of the control repository.", "Deploys"] = None
    puppetfile_installer: Annotated[
        Literal["r10k", "g10k"] | None, "What installs a Puppetfile. Default: r10k if it is there, or else g10k."
    ] = None
    keep_releases: Annotated[int, "How many releases of each environment stay on disk; at least 2 do."] = 5
    deploy_timeout: Annotated[timedelta, "How long one run of git, r10k or g10k may take."] = timedelta(minutes=15)
    webhook_secret_file: Annotated[Path | None, "Turns the webhook on, with the secret that this file holds."] = None

    max_impacts: Annotated[int, "How many runs of `impact --url` are made at once; 0 refuses them.", "Impact"] = 1
    max_impact_queue: Annotated[int, "How many more may wait; others get 503."] = 8
    impact_timeout: Annotated[timedelta, "End one that takes longer, with its wait."] = timedelta(minutes=30)

    run_command: Annotated[
        str | None, "Starts a stock agent's run, such as `ssh root@{certname} puppet agent --test`.", "Running nodes"
    ] = None

    external_nodes: Annotated[
        str | None, "A node classifier: a command that gets the certname and prints YAML.", "Node classifier"
    ] = None
    trusted_external_command: Annotated[
        str | None, "A program that prints JSON for `$trusted['external']`, or a folder of such programs."
    ] = None
    classifier_timeout: Annotated[timedelta, "How long either of those commands may take."] = timedelta(seconds=30)
    facts_cache: Annotated[
        Literal["json", "yaml", "both", "none"] | None,
        "The files of facts to keep in the vardir. Default: both with external_nodes or Foreman's reports, else none.",
    ] = None

    mounts: Annotated[dict[str, str], "More folders to serve as puppet:///NAME, by name.", "File serving"] = field(
        default_factory=dict
    )
    links_leave_mounts: Annotated[bool, "Serve a symlink's target even outside the code and the mounts."] = False

    bucket_quota: Annotated[int, "How much one node may keep in the filebucket."] = 2**30
    bucket_ttl: Annotated[timedelta, "Delete a file this long after its last backup; 0 is never."] = timedelta(days=90)

    reports: Annotated[
        tuple[str, ...], "What is done with reports: store, log, http, a module's processor, or none.", "Reports"
    ] = ("store",)
    reporturl: Annotated[str | None, "Where the http processor posts reports."] = None
    report_processor_path: Annotated[
        tuple[Path, ...],
        "Folders of Ruby processors outside the modules. Default: those that Foreman's installer uses.",
    ] = ()
    reporturl_format: Annotated[Literal["yaml", "json"], "The form in which it posts them."] = "yaml"

    non_agents: Annotated[
        tuple[str, ...], "Certnames, or patterns of them, that are not expected to run an agent.", "Health"
    ] = ()
    alert_url_file: Annotated[Path | None, "Post changes of health to the URL that this file holds."] = None
    alert_delay: Annotated[timedelta, "How long a change waits for others to join its message."] = timedelta(minutes=1)
    alert_repeat: Annotated[timedelta, "How long more nodes that fail for a cause that was told are no news."] = (
        timedelta(days=1)
    )
    alert_interval: Annotated[timedelta, "How long more news of a health, or a stalled recovery, waits."] = timedelta(
        minutes=30
    )

    read_only_clients: Annotated[tuple[str, ...], "Certnames that may query /pdb and read /metrics.", "Access"] = ()
    access: Annotated[tuple[dict[str, Any], ...], "More rules on who may call what."] = ()
    audit_ttl: Annotated[timedelta, "Delete an entry of the audit log after this long; 0 is never."] = timedelta(
        days=365
    )

    console_port: Annotated[int | None, "Turns the console on, at this port, such as 8443.", "The console"] = None
    console_bind: Annotated[str | None, "The address that it listens on. Default: the same as bind."] = None
    console_url: Annotated[str | None, "Where people reach it, such as at a proxy. Default: https://CERTNAME:PORT."] = (
        None
    )
    console_cert: Annotated[Path | None, "Its certificate and that one's chain, in PEM. Default: the server's."] = None
    console_key: Annotated[Path | None, "The key of that certificate."] = None
    console_link_ttl: Annotated[timedelta, "How long a sign-in link stays valid."] = timedelta(minutes=10)
    console_session_ttl: Annotated[timedelta, "End a session this long after its sign-in."] = timedelta(hours=12)
    console_idle_timeout: Annotated[timedelta, "End a session that opens no page for this long."] = timedelta(hours=4)

    oidc_issuer: Annotated[
        str | None, "Lets people sign in to the console through the provider with this issuer URL.", "OpenID Connect"
    ] = None
    oidc_client_id: Annotated[str | None, "The console's client id at the provider."] = None
    oidc_client_secret_file: Annotated[Path | None, "A file that holds the client's secret."] = None
    oidc_ca_file: Annotated[Path | None, "The provider's CA. Default: the authorities that this host trusts."] = None
    oidc_scopes: Annotated[tuple[str, ...], "The scopes to ask for."] = ("openid", "profile")
    oidc_name_claim: Annotated[str, "The claim that names a person, as in the audit log."] = "preferred_username"
    oidc_groups_claim: Annotated[str, "The claim that lists a person's groups."] = "groups"
    oidc_viewer_groups: Annotated[tuple[str, ...], "The groups whose members are viewers."] = ()
    oidc_operator_groups: Annotated[tuple[str, ...], "The groups whose members are operators."] = ()
    oidc_admin_groups: Annotated[tuple[str, ...], "The groups whose members are admins."] = ()

    upkeep_interval: Annotated[timedelta, "How often certificates are checked for renewal.", "Certificates"] = (
        timedelta(seconds=10)
    )
    expiry_warning: Annotated[timedelta, "Warn of certificates that run out within this time."] = timedelta(days=90)

    max_csr_size: Annotated[int, "The largest certificate request.", "Limits on requests"] = 64 * 2**10
    max_facts_size: Annotated[int, "The largest request that carries facts."] = 16 * 2**20
    max_report_size: Annotated[int, "The largest report."] = 64 * 2**20
    max_bucket_file_size: Annotated[int, "The largest file in the filebucket."] = 64 * 2**20
    max_parse_memory: Annotated[int, "Refuse JSON whose values would take more memory."] = 512 * 2**20
    max_request_memory: Annotated[int, "What the bodies of all open requests may hold together."] = 256 * 2**20
    max_connections: Annotated[int, "Past this many connections, drop anonymous and idle ones."] = 8192
    idle_timeout: Annotated[timedelta, "Drop a client that sends no request, stalls in one, or stops reading."] = (
        timedelta(seconds=60)
    )

    log_format: Annotated[Literal["text", "json"], "The form of each line on stderr.", "Logging"] = "text"
    log_level: Annotated[Literal["debug", "info", "warning", "error"], "Log messages of this level and above."] = "info"


def with_absolute_commands(settings: ServerSettings) -> ServerSettings:
    """So that they mean the same in any working folder."""
    repository = settings.control_repo
    return replace(
        settings,
        control_repo=os.path.abspath(repository) if repository and os.path.exists(repository) else repository,
        external_nodes=shlex.join(command_of(settings, "external_nodes")) or None,
        trusted_external_command=shlex.join(command_of(settings, "trusted_external_command")) or None,
    )


def words_of(settings: ServerSettings, name: str) -> list[str]:
    try:
        return shlex.split(getattr(settings, name) or "")
    except ValueError as error:
        raise BunrakuError(f"{name}: {error}") from None


def command_of(settings: ServerSettings, name: str) -> list[str]:
    """The words of a setting that names a program by its path."""
    words = words_of(settings, name)
    return [os.path.abspath(words[0]), *words[1:]] if words else []
