"""isolated python stock_server.py --data-dir DIR --environmentpath DIR [--basemodulepath DIRS]
           [--certname puppet] [--bind 127.0.0.1] [--port 8140] [--autosign true|false|FILE]
           [--workers N] [--heap MB] [--environment-timeout T] [--with-puppetdb [--puppetdb-port 8081]]

Runs Debian's Puppet Server in the foreground, with the flags and the DIR/ssl layout of `bunraku server`.
The first start makes the CA (DIR/ca); the server's own certificate is the admin identity. It is tuned
as in production: code stays cached, N JRuby instances, 512 MB of heap for each and 512 MB more.
--with-puppetdb adds PostgreSQL and PuppetDB (mTLS, on its own port) for facts, catalogs and reports.
Ready when GET /status/v1/simple says `running`. SIGTERM stops everything.
"""

import argparse
import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

PACKAGED = Path("/etc/puppet/puppetserver")
LOGBACK = """<configuration>
  <appender name="OUT" class="ch.qos.logback.core.ConsoleAppender">
    <encoder><pattern>%d{HH:mm:ss.SSS} %-5p %m%n</pattern></encoder>
  </appender>
  <root level="info"><appender-ref ref="OUT"/></root>
</configuration>
"""


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(usage=__doc__, allow_abbrev=False)
    parser.add_argument("--data-dir", required=True, type=lambda text: Path(text).resolve())
    parser.add_argument("--environmentpath", required=True)
    parser.add_argument("--basemodulepath", default="")
    parser.add_argument("--certname", default="puppet")
    parser.add_argument("--bind", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8140)
    parser.add_argument("--autosign", default="false")
    parser.add_argument("--workers", type=int, default=min(os.cpu_count() or 1, 4))
    parser.add_argument("--heap", type=int)
    parser.add_argument("--environment-timeout", default="unlimited")
    parser.add_argument("--with-puppetdb", action="store_true")
    parser.add_argument("--puppetdb-port", type=int, default=8081)
    parser.add_argument("--puppet-version", choices=["7"], help="the packaged server is Puppet 7")
    parser.add_argument("--no-catalog-cache", action="store_true", help="ignored: it has no such cache")
    return parser.parse_args()


def absolute(paths: str) -> str:
    return ":".join(os.path.abspath(path) for path in paths.split(":") if path)


def write_puppet_settings(args: argparse.Namespace) -> None:
    data = args.data_dir
    settings: dict[str, object] = {
        "certname": args.certname,
        "dns_alt_names": "puppet,localhost",
        "ssldir": data / "ssl",
        "cadir": data / "ca",
        "keylength": 2048,
        "environmentpath": absolute(args.environmentpath),
        "basemodulepath": absolute(args.basemodulepath) or data / "code/modules",
        "environment_timeout": args.environment_timeout,
        "autosign": args.autosign if args.autosign in ("true", "false") else absolute(args.autosign),
        "reports": "puppetdb" if args.with_puppetdb else "store",
        "storeconfigs": str(args.with_puppetdb).lower(),
    }
    (data / "conf/routes.yaml").unlink(missing_ok=True)
    if args.with_puppetdb:
        (data / "conf/routes.yaml").write_text("server: {facts: {terminus: puppetdb, cache: json}}\n")
        (data / "conf/puppetdb.conf").write_text(f"[main]\nserver_urls = https://puppet:{args.puppetdb_port}\n")
    lines = [f"{name} = {value}\n" for name, value in settings.items()]
    (data / "conf/puppet.conf").write_text("[main]\n" + "".join(lines))


def write_service_settings(args: argparse.Namespace) -> None:
    data = args.data_dir
    settings: dict[str, object] = {
        "global": {"logging-config": data / "conf/logback.xml"},
        "product": {"check-for-updates": False},
        "dropsonde": {"enabled": False},
        "webserver": {"client-auth": "want", "ssl-host": args.bind, "ssl-port": args.port},
        "jruby-puppet": {
            "ruby-load-path": ["/usr/lib/puppetserver/ruby/vendor_ruby"],
            "gem-home": data / "var/gems",
            "gem-path": [data / "var/gems", "/usr/lib/puppetserver/vendored-jruby-gems"],
            "max-active-instances": args.workers,
            **{f"server-{name}-dir": data / name for name in ("conf", "code", "var", "run", "log")},
        },
    }
    (data / "conf/logback.xml").write_text(LOGBACK)
    (data / "conf/conf.d/server.conf").write_text(json.dumps(settings, indent=2, default=str))
    for name in ("auth.conf", "ca.conf", "metrics.conf", "web-routes.conf"):
        shutil.copy(PACKAGED / "conf.d" / name, data / "conf/conf.d")
    services = [line for path in sorted(PACKAGED.glob("services.d/*.cfg")) for line in path.read_text().splitlines()]
    # The analytics service is the one that would phone home.
    (data / "conf/services.cfg").write_text("".join(f"{line}\n" for line in services if "analytics" not in line))


def server_command(args: argparse.Namespace) -> list[str | Path]:
    heap = args.heap or 512 + 512 * args.workers
    return [
        "java",
        f"-Xms{heap}m",
        f"-Xmx{heap}m",
        "-XX:ReservedCodeCacheSize=512m",
        "-XX:+ExitOnOutOfMemoryError",
        "-Djruby.lib=/usr/share/jruby/lib",
        "-Djruby.logger.class=com.puppetlabs.jruby_utils.jruby.Slf4jLogger",
        "-jar",
        "/usr/share/puppetserver/puppetserver.jar",
        "--config",
        args.data_dir / "conf/conf.d",
        "--bootstrap-config",
        args.data_dir / "conf/services.cfg",
    ]


def start_puppetdb(args: argparse.Namespace, children: list[subprocess.Popen[bytes]]) -> None:
    """Returns once it answers: until then the server could not compile anything."""
    children.append(
        subprocess.Popen(
            [
                Path(__file__).resolve().with_name("stock-puppetdb"),
                "--data-dir",
                args.data_dir / "puppetdb",
                "--ssldir",
                args.data_dir / "ssl",
                "--certname",
                args.certname,
                "--ssl-port",
                str(args.puppetdb_port),
            ]
        )
    )
    while children[-1].poll() is None:
        with (
            contextlib.suppress(OSError),
            urllib.request.urlopen("http://127.0.0.1:8080/status/v1/simple", timeout=30) as reply,
        ):
            if reply.read() == b"running":
                return
        time.sleep(0.5)
    sys.exit("PuppetDB did not start")


def main() -> None:
    args = parse_arguments()
    if socket.if_nameindex() != [(1, "lo")]:
        sys.exit("run it inside isolated")
    data = args.data_dir
    for name in ("conf/conf.d", "code/modules", "var/gems", "run", "log"):
        (data / name).mkdir(parents=True, exist_ok=True)
    if args.with_puppetdb:
        data.chmod(data.stat().st_mode | 0o011)  # PostgreSQL runs as its own user, below this folder.
    write_puppet_settings(args)
    write_service_settings(args)
    if not (data / "ca/ca_crt.pem").exists():
        subprocess.run(["puppetserver", "ca", "setup", "--config", data / "conf/puppet.conf"], check=True)

    children: list[subprocess.Popen[bytes]] = []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: sys.exit(0))
    try:
        if args.with_puppetdb:
            start_puppetdb(args, children)
        children.append(subprocess.Popen(server_command(args), cwd=data))
        while all(child.poll() is None for child in children):
            time.sleep(0.5)
        sys.exit("a service ended by itself")
    finally:
        for child in reversed(children):
            child.terminate()
            try:
                child.wait(30)
            except subprocess.TimeoutExpired:
                child.kill()


if __name__ == "__main__":
    main()
