"""How a node finds its facts, applies a catalog and reaches its server."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Literal

SYSTEM_DATA_DIR = Path("/var/lib/bunraku/agent")
_Facility = Literal["daemon", "user", "local0", "local1", "local2", "local3", "local4", "local5", "local6", "local7"]


def _default_data_dir() -> Path:
    if os.geteuid() == 0:
        return SYSTEM_DATA_DIR
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "bunraku/agent"


@dataclass(frozen=True, kw_only=True)
class FactSettings:
    external_dir: Annotated[tuple[Path, ...], "Folders of external facts.", "Facts"] = (
        Path("/opt/puppetlabs/facter/facts.d"),
        Path("/etc/facter/facts.d"),
        Path("/etc/puppetlabs/facter/facts.d"),
    )
    fact_timeout: Annotated[timedelta, "How long one fact may take."] = timedelta(seconds=30)
    include_legacy_facts: Annotated[
        bool | None, "Add flat facts such as osfamily. Default: yes, except for `apply` as Puppet 8."
    ] = None
    cloud_metadata: Annotated[bool, "On AWS, GCP and Azure, read the instance's metadata service."] = False
    cloud_metadata_url: Annotated[str, "Where that service answers."] = "http://169.254.169.254"


@dataclass(frozen=True, kw_only=True)
class RunSettings:
    data_dir: Annotated[
        Path,
        "Where the node's state is kept. Default: /var/lib/bunraku/agent, or ~/.local/state/bunraku/agent.",
        "This node",
    ] = field(default_factory=_default_data_dir)
    certname: Annotated[str | None, "This node's name. Default: its fully qualified host name."] = None

    http_timeout: Annotated[timedelta, "How long to wait for an answer over HTTP.", "Connections"] = timedelta(
        minutes=10
    )

    noop: Annotated[bool, "Say what would change, and change nothing.", "What is applied"] = False
    tags: Annotated[tuple[str, ...], "Apply only resources with one of these tags."] = ()
    skip_tags: Annotated[tuple[str, ...], "Leave out resources with one of these tags."] = ()
    ignoreschedules: Annotated[bool, "Apply resources whatever their schedules say."] = False
    preprocess_deferred: Annotated[
        bool | None, "Resolve Deferred values before the run, not in each resource's turn. Default: as Puppet 7 only."
    ] = None
    keep_refreshes: Annotated[bool, "Deliver in a later run each refresh that this run could not."] = True
    provider_timeout: Annotated[timedelta, "How long one step of a module's Ruby provider may take; 0 is no limit."] = (
        timedelta(minutes=30)
    )
    prerun_command: Annotated[str | None, "A shell command to run first. If it fails, nothing is applied."] = None
    postrun_command: Annotated[str | None, "A shell command to run last. If it fails, the exit status is 1."] = None

    max_removals: Annotated[
        int, "The most things that one run prunes without confirmation.", "Plans, targets and removal"
    ] = 10
    prune_also: Annotated[
        tuple[str, ...], "Which of service and package are pruned too, if a run started or installed them."
    ] = ()

    show_diff: Annotated[bool, "Print how each file's content changes.", "Output"] = False
    detailed_exitcodes: Annotated[bool, "Exit 2 after changes, 4 after failures and 6 after both."] = False
    log_level: Annotated[
        Literal["debug", "info", "notice", "warning", "err"], "Print messages of this level and above."
    ] = "notice"
    logdest: Annotated[
        tuple[str, ...], "Where messages go: console, syslog, or the absolute path of a file. Default: console."
    ] = ()
    syslogfacility: Annotated[_Facility, "The facility of messages to syslog."] = "daemon"
    color: Annotated[
        Literal["auto", "true", "ansi", "false"], "Colour messages on the console. With auto, only on a terminal."
    ] = "auto"
    summarize: Annotated[bool, "Print the run's counts and times at its end."] = False
    evaltrace: Annotated[bool, "With --verbose, say when each resource's turn starts and how long it takes."] = False

    lastrunfile: Annotated[
        Path | None,
        "Where last_run_summary.yaml goes. Default: Puppet's place, or a DATA_DIR that is set.",
        "Monitoring",
    ] = None
    classfile: Annotated[Path | None, "The same for classes.txt, which lists the catalog's classes."] = None
    resourcefile: Annotated[Path | None, "The same for resources.txt, which lists its resources."] = None
    write_catalog_summary: Annotated[bool | None, "Write those two lists. Default: `agent` does, `apply` not."] = None

    def selects(self, tags: Sequence[str]) -> bool:
        """Whether `tags` and `skip_tags` let a resource with these take part."""
        if not (self.tags or self.skip_tags):
            return True
        wanted, unwanted = ({tag.lower() for tag in each} for each in (self.tags, self.skip_tags))
        return unwanted.isdisjoint(tags) and not (wanted and wanted.isdisjoint(tags))


@dataclass(frozen=True, kw_only=True)
class AgentSettings:
    server: Annotated[str, "The server's host name.", "Connections"] = "puppet"
    serverport: Annotated[int, "The server's port."] = 8140
    server_list: Annotated[tuple[str, ...], "Servers to try in order, each HOST or HOST:PORT."] = ()
    ca_server: Annotated[str | None, "The CA's HOST or HOST:PORT, if it is not the server."] = None
    http_connect_timeout: Annotated[timedelta, "How long to wait for a connection."] = timedelta(seconds=30)
    max_retry_wait: Annotated[timedelta, "How long one request may wait on Retry-After."] = timedelta(minutes=10)

    environment: Annotated[
        str | None, "The environment to ask for. The server may choose another.", "Which catalog"
    ] = None
    strict_environment_mode: Annotated[bool, "Refuse a catalog from any other environment."] = False
    usecacheonfailure: Annotated[bool, "Apply the last catalog when no new one can be had."] = True
    use_cached_catalog: Annotated[bool, "Apply the last catalog without asking for a new one."] = False

    ssldir: Annotated[
        Path | None, "Keys and certificates, laid out as Puppet's. Default: DATA_DIR/ssl.", "Certificates"
    ] = None
    ca_fingerprint: Annotated[str | None, "The SHA-256 that the CA's certificate must have at first contact."] = None
    csr_attributes: Annotated[Path | None, "Extras for the request. Default: DATA_DIR/csr_attributes.yaml."] = None
    dns_alt_names: Annotated[tuple[str, ...], "Other names to ask for in the certificate."] = ()
    key_type: Annotated[Literal["rsa", "ec"], "The kind of a new private key: RSA 4096, or P-256."] = "rsa"
    waitforcert: Annotated[
        timedelta | None, "How often to ask for a certificate that waits; 0 gives up. Default: 2m, or 0 for one run."
    ] = None
    maxwaitforcert: Annotated[timedelta | None, "Give up waiting for a certificate after this long."] = None
    hostcert_renewal_interval: Annotated[timedelta, "Renew the certificate this long before it expires."] = timedelta(
        days=30
    )
    crl_refresh_interval: Annotated[timedelta, "How often to fetch the CA's bundle and CRL."] = timedelta(days=1)

    onetime: Annotated[bool, "Run once, then exit.", "When it runs"] = False
    runinterval: Annotated[timedelta, "The time from the start of one run to the next."] = timedelta(minutes=30)
    splay: Annotated[bool, "Wait a random time before the first run."] = False
    splaylimit: Annotated[timedelta | None, "The longest such wait. Default: the run interval."] = None
    runtimeout: Annotated[timedelta, "End a daemon's run that takes longer; 0 never does."] = timedelta(hours=1)
    accept_runs: Annotated[bool, "Let the server ask the daemon for a run, as `bunraku run` does."] = True
    agent_disabled_lockfile: Annotated[
        Path | None, "The lock of `puppet agent --disable`, which stops runs too. Default: Puppet's, if ssldir is."
    ] = None

    prune: Annotated[
        bool,
        "Remove what a run created and the catalog no longer has, where that is safe.",
        "Plans, targets and removal",
    ] = False

    report: Annotated[bool, "Send a report of each run.", "Reports"] = True
    max_kept_reports: Annotated[int, "How many unsent reports are kept for later."] = 100
