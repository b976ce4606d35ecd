"""isolated python compare_apply.py [--stock] [--groups N]      (as root)

Times `bunraku apply` (with --stock, `puppet apply`): a first run that makes everything,
then a run that has nothing to change. The manifest has N groups of 20 resources (50: 1,000 resources) of types that
need no module. Prints JSON: wall and CPU seconds, and the peak resident memory of the largest single process.
Fails unless the exit codes are 2 then 0 and the host ends up as the manifest says.
"""

import argparse
import json
import os
import pwd
import subprocess
import sys
import time
from pathlib import Path

from conformance.tools import is_isolated
from support import BUNRAKU

ROOT = Path("/srv/bench")
MANIFEST = r"""
define site(Integer $id) {
  $home = "/srv/bench/sites/${title}"
  group { $title: ensure => present, gid => $id }
  user { $title: ensure => present, uid => $id, gid => $title, home => $home, shell => '/bin/sh' }
  file { [$home, "${home}/conf", "${home}/data"]: ensure => directory, owner => $title, mode => '0750' }
  Integer[1, 8].each |$n| {
    file { "${home}/conf/${n}.conf":
      content => inline_epp(
        '<% Integer[1, 20].each |$i| { %>key<%= $i %> = <%= $v %><%= "\n" %><% } %>', { 'v' => "${title}-${n}" }
      ),
      group   => $title,
      mode    => '0640',
      notify  => [Exec["reload ${title}"], Service[$title]],
    }
  }
  file { ["${home}/data/a", "${home}/data/b"]: source => 'puppet:///modules/bench/blob' }
  file { "${home}/current": ensure => link, target => "${home}/data" }
  exec { "init ${title}": command => "/bin/touch ${home}/ready", creates => "${home}/ready", require => File[$home] }
  exec { "seed ${title}":
    command => "/bin/touch ${home}/seeded", unless => "/bin/test -e ${home}/seeded", require => File[$home],
  }
  exec { "reload ${title}": command => "/bin/echo reloaded >>${home}/reloads", refreshonly => true }
  service { $title:
    ensure   => running,
    provider => base,
    start    => "/bin/touch ${home}/running",
    stop     => "/bin/rm ${home}/running",
    status   => "/bin/test -e ${home}/running",
  }
}
Integer[1, GROUPS].each |$n| { site { "site${n}": id => 41000 + $n } }
"""


def timed(command: list[str | Path], wanted: int) -> dict[str, float]:
    with open(ROOT / "output", "w+") as output:
        start = time.monotonic()
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.monotonic() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != wanted:
            output.seek(0)
            sys.exit(f"{output.read()[-2000:]}expected exit code {wanted}, got {process.returncode}")
    return {
        "wall_s": round(wall, 2),
        "cpu_s": round(usage.ru_utime + usage.ru_stime, 2),
        "peak_mb": round(usage.ru_maxrss / 1024, 1),
    }


def verify(groups: int) -> None:
    for n in range(1, groups + 1):
        home = ROOT / "sites" / f"site{n}"
        if not (
            all(
                (home / name).exists() for name in ("ready", "seeded", "running", "reloads", "current/b", "conf/8.conf")
            )
            and (home / "reloads").read_text() == "reloaded\n"
            and (home / "conf/8.conf").read_text().endswith(f"key20 = site{n}-8\n")
            and home.stat().st_uid == pwd.getpwnam(f"site{n}").pw_uid
        ):
            sys.exit(f"{home} is not as the manifest says")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--stock", action="store_true")
    parser.add_argument("--groups", type=int, default=50)
    options = parser.parse_args()
    if not is_isolated():
        sys.exit("run it inside isolated")

    command: list[str | Path] = ["puppet", "apply"] if options.stock else [BUNRAKU, "apply", "--puppet-version", "7"]
    command += [ROOT / "site.pp", "--modulepath", ROOT / "modules", "--detailed-exitcodes"]
    (ROOT / "sites").mkdir(parents=True)
    (ROOT / "modules/bench/files").mkdir(parents=True)
    (ROOT / "modules/bench/files/blob").write_bytes(bytes(range(256)) * 64)
    (ROOT / "site.pp").write_text(MANIFEST.replace("GROUPS", str(options.groups)))
    result = {
        "program": "stock" if options.stock else "bunraku",
        "resources": options.groups * 20,
        "first_run": timed(command, 2),
        "no_change_run": timed(command, 0),
    }
    verify(options.groups)
    print(json.dumps(result))


if __name__ == "__main__":
    main()
