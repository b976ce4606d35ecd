"""Writes a site to measure on: DIR/environments/production and DIR/facts/CERTNAME.json.

It is plain Puppet code in the usual shape (roles, modules with typed parameters and their own data, defined types,
EPP and ERB, exported resources), so Puppet Server can be measured on it too.
"""

import argparse
import json
from pathlib import Path

ROLES = ("web", "db", "cache", "queue")
SHARED_MODULES, MODULES_IN_A_ROLE, INSTANCES = 24, 8, 4

MODULE = {
    "manifests/init.pp": """class NAME (
  NAME::Port            $port,
  Hash[String, Hash]    $instances = {},
  Hash[String, Scalar]  $settings  = {},
  Enum[running, stopped] $ensure   = running,
  Optional[String[1]]   $version   = undef,
) {
  $package = $facts['os']['family'] ? { 'RedHat' => 'NAME-server', default => 'NAME' }
  package { $package: ensure => if $version { $version } else { installed } }
  -> file { '/etc/NAME': ensure => directory }
  -> file { '/etc/NAME/NAME.conf': content => epp('NAME/main.epp', { port => $port, settings => $settings }) }
  ~> service { 'NAME': ensure => $ensure, enable => $ensure == running }
  $instances.each |String $instance, Hash $given| {
    NAME::instance { "NAME-${instance}": * => $given, notify => Service['NAME'] }
  }
}
""",
    "manifests/instance.pp": """define NAME::instance (
  NAME::Port          $port,
  Array[String[1]]    $aliases = [],
  Pattern[/^0[0-7]{3}$/] $mode = '0640',
) {
  $workers = max(2, $facts['processors']['count'])
  user { $title: ensure => present, system => true, home => "/var/lib/${title}" }
  file {
    default: owner => $title, mode => $mode;
    "/var/lib/${title}": ensure => directory;
    "/etc/NAME/${title}.conf": content => template('NAME/instance.erb');
  }
  cron { "${title} cleanup": command => "/usr/bin/NAME --clean ${title}", minute => fqdn_rand(60, $title) }
}
""",
    "types/port.pp": "type TYPE::Port = Integer[1, 65535]\n",
    "templates/main.epp": """<%- | Integer $port, Hash $settings | -%>
listen <%= $facts['networking']['ip'] %>:<%= $port %>
<% $settings.keys.sort.each |$key| { -%>
<%= $key %> = <%= $settings[$key] %>
<% } -%>
""",
    "templates/instance.erb": """[<%= @title %>]
port = <%= @port %>
workers = <%= @workers %>
<% @aliases.sort.each do |name| -%>
alias = <%= name.downcase %>
<% end -%>
""",
    "hiera.yaml": "version: 5\n",
}
ENVIRONMENT = {
    "hiera.yaml": """version: 5
hierarchy:
  - {name: Node, path: "nodes/%{trusted.certname}.yaml"}
  - {name: Role, path: "roles/%{facts.role}.yaml"}
  - {name: Common, path: common.yaml}
""",
    "manifests/site.pp": """node default {
  lookup('classes', Array[String], 'unique').include
  $facts['mountpoints'].each |$path, $mount| { file { "${path}/.device": content => $mount['device'] } }
  @@host { $trusted['certname']: ip => $facts['networking']['ip'], tag => $facts['role'] }
  Host <<| tag == $facts['role'] |>>
}
""",
}


def write(root: Path, files: dict[str, str]) -> Path:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def module_files(name: str) -> dict[str, str]:
    files = {
        path: text.replace("NAME::Port", "TYPE::Port").replace("TYPE", name.capitalize()).replace("NAME", name)
        for path, text in MODULE.items()
    }
    defaults = {f"{name}::port": 8000, f"{name}::settings": {f"option_{n}": n for n in range(20)}}
    return {f"modules/{name}/{path}": text for path, text in (files | {"data/common.yaml": as_yaml(defaults)}).items()}


def level(modules: list[str]) -> dict[str, object]:
    instances = {f"i{n}": {"port": 9000 + n, "aliases": [f"Www{n}", f"Api{n}"]} for n in range(INSTANCES)}
    return {
        "classes": modules,
        **{f"{name}::instances": instances for name in modules},
        **{f"{name}::settings": {"option_0": "%{facts.networking.domain}"} for name in modules},
    }


def as_yaml(data: object) -> str:
    return json.dumps(data, indent=1) + "\n"


def write_environment(root: Path) -> Path:
    shared = [f"base{n}" for n in range(SHARED_MODULES)]
    common = level(shared) | {"lookup_options": {"^.*::settings$": {"merge": "deep"}}}
    files = ENVIRONMENT | {"data/common.yaml": as_yaml(common)}
    for role in ROLES:
        own = [f"{role}{n}" for n in range(MODULES_IN_A_ROLE)]
        files[f"data/roles/{role}.yaml"] = as_yaml(level(own))
        shared += own
    for name in shared:
        files |= module_files(name)
    return write(root, files)


def certname(number: int) -> str:
    return f"{ROLES[number % len(ROLES)]}{number:04}.example.test"


def mount(number: int) -> dict[str, object]:
    return {"device": f"/dev/vdb{number}", "options": ["rw", "nodev"], "size_bytes": 2**36}


def facts(number: int, uptime: int = 0) -> dict[str, object]:
    address, name = f"10.0.{number // 250}.{number % 250 + 1}", certname(number)
    usage = {"total_bytes": 2**34, "used_bytes": 2**32 + uptime, "available_bytes": 3 * 2**32 - uptime}
    return {
        "role": ROLES[number % len(ROLES)],
        "os": {"family": ("Debian", "RedHat")[number % 3 == 0], "release": {"major": "12"}},
        "networking": {"fqdn": name, "domain": "example.test", "ip": address},
        "fqdn": name,
        "processors": {"count": 2 << number % 3},
        "memory": {"system": usage},
        "system_uptime": {"seconds": uptime},
        "mountpoints": {f"/srv/{n}": mount(n) for n in range(40)},
        **{f"tool{n}_version": f"{n % 9}.{number % 4}" for n in range(150)},
    }


def write_site(root: Path, nodes: int) -> Path:
    write_environment(root / "environments/production")
    return write(root, {f"facts/{certname(n)}.json": json.dumps(facts(n)) for n in range(nodes)})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("--nodes", type=int, default=24)
    arguments = parser.parse_args()
    write_site(arguments.folder, arguments.nodes)
