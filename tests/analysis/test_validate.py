import pytest

from support.analysis import HIERA, SITE, bunraku, write


def found(run, site, kind=None):
    """Each finding as `file:line`, with its message."""
    return [
        (f"{str(each['file']).removeprefix(f'{site.production}/')}:{each['line']}", each["message"])
        for each in run.json["findings"]
        if kind in (None, each["kind"])
    ]


def places(run, site, kind=None):
    return [place for place, _ in found(run, site, kind)]


def test_every_file_is_reported(site):
    broken = {
        "data/common.yaml": "fine: 1\nbad: \"x%{alias('y')}\"\nworse: \"%{find('y')}\"\n"
        "lookup_options: {a: {merge: deeper}}",
        "data/nodes/a.yaml": "a: 1\n\tb: 2",
        "data/roles/list.yaml": "- 1",
        SITE: "$a = {x => 1, x => 2}\n$b = {y => 1, y => 2}",
        "modules/m/hiera.yaml": "version: 5\nhierarchy: [{path: x}]",
        "modules/m/templates/a.epp": "text\n<%= 1 + %>",
        "modules/m/templates/b.erb": "text\n<%= @a.map( %>\n",
        "modules/m/templates/c.erb": "<% if @a %>\n",
        "modules/n/store/all.json": "{\n,}",
    }
    passed_over = {"modules/m/files/x.pp": "{", "modules/m/files/data/x.yaml": "[", ".hidden/x.pp": "{", "ci.yaml": "["}
    sound = {
        "modules/n/hiera.yaml": "version: 5\n"
        "hierarchy: [{name: J, datadir: store, data_hash: json_data, path: '%{x}.json'}]",
        "modules/n/manifests/init.pp": "class n {\r\n}\r\n",
        "data/roles/web.yaml": "\ufeffa: 1\r\n",
        "data/roles/empty.yaml": "---\n",
    }
    site.deploy(broken | passed_over | sound)
    run = bunraku("validate", site.production, "--json")
    assert run.status == 1
    assert places(run, site) == [
        *(
            "data/common.yaml:2",
            "data/common.yaml:3",
            "data/common.yaml:4",
            "data/nodes/a.yaml:2",
            "data/roles/list.yaml:None",
        ),
        *(f"{SITE}:1", f"{SITE}:2", "modules/m/hiera.yaml:None", "modules/m/templates/a.epp:2"),
        *("modules/m/templates/b.erb:2", "modules/m/templates/c.erb:1", "modules/n/store/all.json:2"),
    ]
    assert bunraku("validate", *(site.production / name for name in sound)).out == "4 files: 0 errors, 0 warnings\n"


@pytest.mark.parametrize(
    ("code", "lines"),
    [
        ("class a {\n  $x = = 1\n  notice(1)\n  $y = 2 +* ,\n}\nclass B {}\n", [2, 4, 6]),
        ("file { 'a':\n  mode => 1\n  owner => 2\n  group => 3\n}\nnotice(1)\nfile { 'b' mode => 1 }\n", [3, 7]),
        ("if = {\n  notice(1)\n} else {\n  notice(2)\n}\nnotice(3)\n$z = ,\n", [1, 7]),
        ("$a = = 1\n$b = = 2\n", [1, 2]),
        ("class a {\n  file { 'a':\n    mode => 1,\n\n  notice(1)\n}\n", [5]),
        ("$a = 'open\nnotice(1)\n", [1]),
    ],
)
def test_each_syntax_error_of_a_manifest_and_no_echo(site, code, lines):
    site.deploy({SITE: code})
    assert places(bunraku("validate", site.production, "--json"), site) == [f"{SITE}:{line}" for line in lines]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("<%= 1 + %>\nfine <%= 2 %>\n<% $a = = 1 -%>\n", [1, 3]),
        ("<% if $a = = 1 { -%>\nx\n<% } elsif = { %>\n<% } %>\n<%= [1 2] %>", [1, 3, 5]),
        ("<% case $a $b { -%>\n<% 1: { -%>\na\n<% } -%>\n<% } -%>", [1]),
        ("<% if $a { %>a\n<% foo(,) } %>\n<%= $b + %>", [2, 3]),
        ("<% if $a { %>a\n<% } else , { %>\n<%= $b + %><% } %>", [2, 3]),
        ("<% if $a { %>\nnever closed\n", [2]),
    ],
)
def test_each_syntax_error_of_a_template_and_no_echo(site, text, lines):
    site.deploy({"modules/m/templates/a.epp": text})
    run = bunraku("validate", site.production, "--json")
    assert places(run, site) == [f"modules/m/templates/a.epp:{line}" for line in lines]


def test_paths_that_cannot_be_checked(site):
    write(site.root, {"notes/a.txt": ""})
    for path, message in [
        ("absent", "no file or folder"),
        ("notes/a.txt", "is not a manifest"),
        ("notes", "no manifest"),
    ]:
        run = bunraku("validate", site.root / path)
        assert run.status == 1 and message in run.err


def test_cycles_and_missing_sources(site):
    code = """user { app: require => File['/home/app/.profile'] }
      file { '/home/app': owner => app; '/home/app/.profile': }
      """
    sources = """file { '/missing': source => 'puppet:///modules/m/missing' }
      file { '/either': source => ['puppet:///modules/m/missing', 'puppet:///modules/m/there'] }
      file { '/mounted': source => 'puppet:///private/key' }
      file { '/short': source => 'puppet:///m/there' }"""
    site.deploy({SITE: code + sources, "modules/m/files/there": ""})
    run = site.run("validate", "--json")
    assert found(run, site) == [
        (f"{SITE}:5", "File[/mounted]: the setting mounts has no 'private'"),
        (f"{SITE}:1", "Dependency cycle: User[app] => File[/home/app] => File[/home/app/.profile] => User[app]"),
        (f"{SITE}:3", "File[/missing]: there is no file for puppet:///modules/m/missing"),
        (f"{SITE}:6", "File[/short]: a module's files are at puppet:///modules/m/"),
    ]
    assert (run.status, run.json["findings"][0]["nodes"]) == (1, ["a", "b", "c"])
    write(site.root, {"bunraku.toml": "mounts = {private = '/srv/private'}"})
    assert "mounted" not in site.run("validate", "--config", site.root / "bunraku.toml").out


DEAD = {
    SITE: "include m if $facts['role'] == db { M::Shared <<| |>> } else { @@m::shared { $trusted['certname']: } }",
    "modules/m/manifests/init.pp": "class m ($used) { notify { n: message => [m::live(), Deferred('m::later', [])] } }",
    "modules/m/manifests/shared.pp": "define m::shared { notice(epp('m/collected.epp')) }",
    "modules/m/manifests/dead.pp": "class m::dead {}\ndefine m::dead::too {}",
    **{f"modules/m/functions/{name}.pp": f"function m::{name}() {{ 1 }}" for name in ("live", "later", "dead")},
    "modules/m/lib/puppet/functions/m/gone.rb": "",
    **{f"modules/m/templates/{name}": "" for name in ("collected.epp", "dead.erb")},
    "data/common.yaml": "m::used: 1\nindirect: 2\nm::typo: 3\nlookup_options: {}",
    "data/roles/db.yaml": "m::used: \"%{lookup('indirect')}\"",
    "data/nodes/retired.yaml": "m::used: 2",
}


def test_dead_code(site):
    site.deploy(DEAD)
    run = site.run("validate", "--json")
    assert [(place, text.removeprefix("No node uses ")) for place, text in found(run, site)] == [
        ("data/common.yaml:3", "the Hiera key m::typo"),
        ("data/nodes/retired.yaml:1", "the Hiera key m::used, nor this file"),
        ("modules/m/functions/dead.pp:1", "the function m::dead"),
        ("modules/m/lib/puppet/functions/m/gone.rb:None", "the function m::gone"),
        ("modules/m/manifests/dead.pp:1", "the class m::dead"),
        ("modules/m/manifests/dead.pp:2", "the defined type m::dead::too"),
        ("modules/m/templates/dead.erb:None", "this template"),
    ]
    assert (run.status, site.run("validate", "--strict").status) == (0, 1)
    assert len(site.run("validate", site.feature / "data", "--json").json["findings"]) == 2


def test_a_checkout_needs_no_environmentpath(site):
    site.deploy(DEAD | {SITE: DEAD[SITE] + " notice($::osfamily)"})
    site.nodes(a={"role": "db", "osfamily": "Debian"}, b={"role": "web", "osfamily": "Debian"})
    expected = found(site.run("validate", "--json"), site)
    site.production = site.production.rename(site.root / "control-repo")
    assert found(bunraku("validate", site.production, "--facts-dir", site.facts, "--json"), site) == expected
    assert len(expected) == 8


def test_nothing_is_called_dead_while_a_node_fails(site):
    site.deploy(DEAD | {"modules/m/functions/live.pp": "function m::live() {"})
    findings = site.run("validate", "--json").json["findings"]
    assert [(each["kind"], each["nodes"]) for each in findings] == [("incomplete", []), ("syntax", ["a", "b", "c"])]


def test_knockouts(site):
    options = "lookup_options: {deep: {merge: {strategy: deep, knockout_prefix: '--'}}, plain: {merge: unique}}"
    files = {
        SITE: "notice(lookup('deep'), lookup('plain'))",
        "data/common.yaml": f"deep: {{list: [vim, nano], key: 1}}\nplain: [vim]\n{options}",
        "data/roles/web.yaml": "deep: {list: [--vim, --emacs], key: '--'}\nplain: [--vim, --verbose]",
        # The role's level merges first, and that uses the knockout up.
        "data/nodes/a.yaml": "deep: {list: [--nano]}",
    }
    site.deploy(files)
    assert found(site.run("validate", "--json"), site) == [
        ("data/nodes/a.yaml:1", "The knockout '--nano' in 'deep' removes nothing"),
        ("data/roles/web.yaml:1", "The knockout '--emacs' in 'deep' removes nothing"),
        (
            "data/roles/web.yaml:2",
            "The knockout '--vim' in 'plain' removes nothing, as the merge has no knockout_prefix",
        ),
    ]


@pytest.mark.parametrize(("version", "status"), [(7, 0), (8, 1)])
def test_what_breaks_under_puppet_8(site, version, status):
    code = """$domain = 'ours'
      # $::osfamily
      notice($::osfamily, $::domain, $facts['os']['family'])
      notice($facts['fqdn'], template('m/t.erb'), lookup('k'))
      notice($first)
      notice($second)"""
    hierarchy = HIERA + '  - {name: OS, path: "%{::operatingsystem}/%{::domain}.yaml"}'
    site.nodes(a={"osfamily": "Debian", "os": {"family": "Debian"}, "ipaddress": "10.0.0.1"})
    site.deploy(
        {
            SITE: code,
            "hiera.yaml": hierarchy,
            "modules/m/templates/t.erb": "<%= @ipaddress %>",
            "data/common.yaml": "k: '%{facts.hostname}'",
        }
    )
    run = site.run("validate", "--json", "--puppet-version", version)
    assert run.status == status
    assert sorted((place, text.split("'")[1]) for place, text in found(run, site)) == [
        ("data/common.yaml:1", "hostname"),
        ("hiera.yaml:6", "operatingsystem"),
        *((f"{SITE}:{line}", name) for line, name in enumerate(["osfamily", "fqdn", "$first", "$second"], 3)),
        ("modules/m/templates/t.erb:1", "ipaddress"),
    ]


def test_errors_have_codes_here_and_in_impact(site):
    site.deploy({SITE: "", "data/roles/none.yaml": "["}, {SITE: "if $facts['role'] == 'db' { include nothing }"})
    findings = site.run("validate", "--environment", "feature", "--json").json["findings"]
    assert [each["code"] for each in findings if each["severity"] == "error"] == ["syntax", "unknown_class"]
    codes = {name: node["error_code"] for name, node in site.impact("--json").json["nodes"].items()}
    assert codes == {"a": None, "b": None, "c": "unknown_class"}
