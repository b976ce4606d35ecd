"""Declarations, as they come out in a catalog."""

import pytest

from support.python import OWN_AGENT, manifest

WEB = {
    "modules/web/manifests/init.py": manifest("""
        PORT = 80

        @puppet_class
        def web():
            state("nginx").pkg.installed()
            state("nginx").service.running(enable=False).require(pkg="nginx")
    """),
    "modules/old/manifests/init.pp": "class old ($size = 1) { notify { 'old': message => $size } }",
}


@pytest.mark.parametrize(
    ("code", "name", "parameters"),
    [
        ("pkg.installed()", "Package", {"ensure": "installed"}),
        ("pkg.installed(version='1.2')", "Package", {"ensure": "1.2"}),
        ("pkg.latest('y')", "Package", {"ensure": "latest", "name": "y"}),
        ("pkg.removed()", "Package", {"ensure": "absent"}),
        ("package.declared(ensure='held')", "Package", {"ensure": "held"}),
        ("service.running(enable=True)", "Service", {"ensure": "running", "enable": True}),
        ("service.dead()", "Service", {"ensure": "stopped"}),
        ("file.managed('/a')", "File", {"ensure": "file", "path": "/a"}),
        ("file.directory('/a')", "File", {"ensure": "directory", "path": "/a"}),
        ("file.symlink('/a', target='/b')", "File", {"ensure": "link", "path": "/a", "target": "/b"}),
        ("file.absent('/a')", "File", {"ensure": "absent", "path": "/a"}),
        ("user.present(groups=('a',))", "User", {"ensure": "present", "groups": ["a"]}),
        ("user.absent()", "User", {"ensure": "absent"}),
        ("group.present()", "Group", {"ensure": "present"}),
        ("group.absent()", "Group", {"ensure": "absent"}),
        ("cmd.run('a | b')", "Exec", {"command": "a | b", "provider": "shell"}),
        ("cmd.run(['/a', 'b'])", "Exec", {"command": ["/a", "b"]}),
        ("cmd.wait('a')", "Exec", {"command": "a", "provider": "shell", "refreshonly": True}),
        ("mount.mounted(**{'pass': 1})", "Mount", {"ensure": "mounted", "pass": 1}),
        ("notify.declared(message=b'a')", "Notify", {"message": {"__ptype": "Binary", "__pvalue": "YQ=="}}),
    ],
)
def test_verbs(site, code, name, parameters):
    assert site.python(f"state('x').{code}").declared() == {f"{name}[x]": parameters}


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("state('x').service.runing()", "no verb 'runing'"),
        ("state('x').notify.present()", "has no 'ensure'"),
        ("state('x').nonsense.present()", "Unknown resource type 'nonsense'"),
        ("state('/x').file.managed(contents='')", "Did you mean 'content'?"),
        ("state('/x').file.managed(mode=0o644)", "A mode is a string"),
        ("state('/x').file.absent(ensure='file')", "The verb 'absent' sets 'ensure'"),
        ("state('x').cmd.run('a', command='b')", "Give one of the two"),
        ("state('x').pkg.installed(); state('x').pkg.removed()", "is already 'installed'"),
        ("state().user.present()", "needs a name"),
        ("state('x').pkg.installed", "This has no effect. To call it, write installed()"),
        ("[state(name).file.absent for name in 'ab']", "write absent()"),
        ("telnet = state('x').pkg.removed", "This declares nothing. To call it, write removed()"),
        ("key: object = state('x')['sshkey'].gone", "write gone()"),
        ("state('')", "An id must be"),
        ("state('x').notify.declared(message={1})", "use sorted()"),
        ("state('x').notify.declared(message=object())", "no value for a Python object"),
        ("state('x').notify.declared(message=lambda each: 1)", "only count and for_each call"),
        ("state('x').notify.declared(message=f'{Sensitive(1)}')", "A Sensitive cannot be part of a text"),
        ("state('x').pkg.installed().require(pkg='y')", "Could not find Package[y], which the requisite 'require'"),
        ("state('x').pkg.installed().listen(file='/y*')", "Could not find File[/y*]"),
        ("state('x').pkg.installed().use('y')", "Could not find 'y'"),
        ("state('x').pkg.installed().require_in(pkg='y')", "Could not find Package[y]"),
        ("state('x').pkg.installed().require()", "needs a target"),
        ("state('x').pkg.installed().require(None)", "not a NoneType"),
        ("state('x').pkg.installed().watch(pkg='x')", "names itself"),
        ("state('x').pkg.require(state('y').pkg.installed())", "Could not find Package[x]"),
        ("state('x').pkg.installed().require(state('y').pkg.installed(virtual=True))", "is never realized"),
        ("extend('x').pkg.latest()", "Could not find Package[x] to extend"),
        ("ordered(); extend('x')", "cannot be used in ordered mode"),
        ("include('web'); state('nginx').service.running(enable=True)", "To change it, use extend()"),
        ("include('web'); state('nginx').service.watch(pkg='nginx')", "use extend()"),
        ("state('x').notify.declared(count=-1)", "count must be a whole number"),
        ("state('x').notify.declared(count=Sensitive(1))", "count cannot be Sensitive"),
        ("state('x').notify.declared(count=1, for_each=[])", "not both"),
        ("state('x').notify.declared(for_each=Sensitive(['a']))", "for_each cannot be Sensitive"),
        ("state('x').notify.declared(for_each={Sensitive('a'): 1})", "A key of for_each cannot be Sensitive"),
        ("state('x').notify.declared(for_each=[Deferred('f')])", "A key of for_each cannot be Deferred"),
        ("state('x').notify.declared(for_each='ab')", "not a str"),
        ("state('x').notify.declared(for_each=['a', 'a'])", "the same key twice"),
        ("state('x').user.present(count=2)", "needs a name"),
        ("load_highstate({'x': {'pkg': []}})", "needs one verb"),
        ("load_highstate({'x': ['pkg']})", "must be a dict"),
        ("state('x').cmd.call(print)", "works only under `bunraku apply`"),
        ("state('x').cmd.run('true')()", "works only under `bunraku apply`"),
    ],
)
def test_a_mistake_is_refused_at_its_line(site, code, message):
    error = site.python(code, WEB).error(facts=OWN_AGENT)
    assert error.startswith("manifests/site.py:2:") and message in error


def test_the_same_id_is_the_same_declaration_and_a_second_call_adds_arguments(site):
    site.python("""
        assert state("a") is state("a") and state("a").pkg is state("a")["package"]
        state("/a").file.managed(mode="0600", owner="x")
        state("/a").file.managed(mode="0644", content="")
        state("b").cmd.run(["/b"])
        state("b").cmd.run(cwd="/")
    """)
    assert site.declared() == {
        "File[/a]": {"ensure": "file", "mode": "0644", "owner": "x", "content": ""},
        "Exec[b]": {"command": ["/b"], "cwd": "/"},
    }


def test_anonymous_titles_are_stable_and_belong_to_their_container(site):
    site.python("""
        @define
        def thing():
            state().notify.declared()

        state().notify.declared()
        state("a").thing.declared()
        state().thing.declared()
    """)
    titles = ["Notify[main #1]", "Thing[a]", "Thing[main #2]", "Notify[Thing[a] #1]", "Notify[Thing[main #2] #1]"]
    assert list(site.declared()) == list(site.declared()) == titles


def test_requisites_accumulate_by_object_id_name_and_glob(site):
    site.python("""
        a, b = state("a").pkg.installed(), state("b").pkg.installed("real")
        state("/etc/1").file.managed(), state("/etc/2").file.managed(), state("c").cmd.run("make")
        state("d").service.running(require=[a]).require(pkg="real").require(file="/etc/*", cmd="make").watch(a, "c")
        state("d").service.watch(state("b"))
        state("e").notify.declared().require_in(a, b).watch_in(service="d")
    """)
    declared = site.declared()
    assert declared["Service[d]"]["require"] == ["Package[a]", "Package[b]", "File[/etc/1]", "File[/etc/2]", "Exec[c]"]
    assert declared["Service[d]"]["subscribe"] == ["Package[a]", "Exec[c]", "Package[b]"]
    assert declared["Notify[e]"] == {"before": ["Package[a]", "Package[b]"], "notify": "Service[d]"}


def test_use_fills_what_is_lacking_the_later_target_wins_and_it_does_not_chain(site):
    site.python("""
        @define
        def thing(title, owner="nobody"):
            state(title).notify.declared(message=owner)

        state("d").file.managed("/d", mode="0600").use(file=["early", "late"]).use(cmd="c")
        state("early").file.directory("/early", owner="a", group="a", mode="0755").require(cmd="c")
        state("late").file.managed("/late", owner="b").use(state("far").file.managed("/far", backup=False))
        state("c").cmd.run("c", group="c", cwd="/")
        state("late").file.use_in(state("t").thing.declared())
    """)
    declared = site.declared()
    assert declared["File[d]"] == {"ensure": "file", "path": "/d", "mode": "0600", "owner": "b", "group": "c"}
    assert declared["File[late]"]["backup"] is False
    assert declared["Notify[t]"] == {"message": "b"}


@pytest.mark.parametrize("delayed", [False, True])
def test_what_is_included_comes_first_and_once_wherever_the_call_stands(site, delayed):
    site.python(
        f"""
        state("own").notify.declared()
        module = include("web", delayed={delayed})
        assert include("old") is None and include("web", "old", delayed={delayed}) is None
        extend("nginx").service.running(enable=True).require(notify="old")
        state("own").notify.declared(message=[module and module.PORT, call("defined", "$web::name")])
        """,
        WEB,
    )
    declared = site.declared()
    assert list(declared)[-1] == "Notify[own]"
    assert declared["Notify[own]"]["message"] == ([None, False] if delayed else [80, True])
    assert declared["Service[nginx]"]["enable"] is True
    assert sorted(declared["Service[nginx]"]["require"]) == ["Notify[old]", "Package[nginx]"]


def test_extend_reaches_puppet_code_and_what_a_defined_type_declares_later(site):
    site.python(
        "extend('later').pkg.latest(); extend('e').cmd.run(cwd='/')",
        {"manifests/a.pp": "define d { package { later: ensure => absent } } d{a:} exec{e: refreshonly => true}"},
    )
    declared = site.declared()
    assert (declared["Package[later]"], declared["Exec[e]"]) == ({"ensure": "latest"}, {"cwd": "/"})


def test_highstate_data_goes_both_ways(site):
    site.python(
        """
        import json
        load_highstate({
            "include": ["web"],
            "vim": "pkg.installed",
            "/a": {"file.managed": [{"mode": "0644"}, {"require": [{"pkg": "vim"}]}, {"require": [{"sls": "web"}]}]},
            "b": {"cmd": ["wait", {"name": "make"}, {"watch": ["/a"]}]},
            "extend": {"nginx": {"service": [{"enable": True}, {"watch": [{"file": "/a"}]}]}},
        })
        state("/a").file.managed(owner="x")
        print(json.dumps(to_highstate()))
        """,
        WEB,
    )
    first, written = site.declared(), site.compile().logs[0].message
    assert first["File[/a]"] == {
        "ensure": "file",
        "mode": "0644",
        "owner": "x",
        "require": ["Package[vim]", "Class[Web]"],
    }
    assert first["Service[nginx]"]["subscribe"] == first["Exec[b]"]["subscribe"] == "File[/a]"
    assert '"vim": {"pkg": ["installed"]}' in written
    assert site.python(f"import json; load_highstate(json.loads({written!r}))").declared() == first


def test_count_and_for_each_nest_and_a_removed_key_disturbs_no_other(site):
    code = """
        @define
        def vhost(title, port: int):
            state(title).notify.declared(count=2, message=lambda each: port + each.key)

        tools = state("tools").pkg.installed(for_each={"vim", "git"})
        hosts = state("site").vhost.declared(for_each=%s, port=lambda each: each.value).require(tools)
        state("end").notify.declared().require(hosts["c"])
    """
    whole = site.python(code % {"a": 10, "b": 20, "c": 30}).declared()
    assert whole["Package[tools[git]]"] == {"ensure": "installed", "name": "git"}
    assert whole["Vhost[site[a]]"]["require"] == ["Package[tools[git]]", "Package[tools[vim]]"]
    assert whole["Notify[site[b][1]]"] == {"message": 21}
    assert whole["Notify[end]"] == {"require": "Vhost[site[c]]"}
    fewer = site.python(code % {"a": 10, "c": 30}).declared()
    assert fewer == {name: given for name, given in whole.items() if "[b]" not in name}


def test_a_member_of_an_enum_is_its_value_as_a_key(site):
    site.python("""
        import enum

        class Tool(str, enum.Enum):
            GIT = "git"

        tools = state("tools").pkg.installed(for_each=list(Tool))
        state("end").notify.declared().require(tools[Tool.GIT])
    """)
    assert site.declared() == {
        "Package[tools[git]]": {"ensure": "installed", "name": "git"},
        "Notify[end]": {"require": "Package[tools[git]]"},
    }


def test_standard_output_is_left_to_the_catalog(site, capsys):
    site.python("import sys; sys.stdout.write('hello')").declared()
    assert tuple(capsys.readouterr()) == ("", "hello")


def test_a_types_own_attribute_is_not_taken_for_a_word_of_the_dsl(site):
    site.python("state('a').pool.declared(count=3, listen=80)", {"manifests/a.pp": "define pool ($count, $listen) {}"})
    assert site.declared() == {"Pool[a]": {"count": 3, "listen": 80}}


def test_functions_lookups_variables_exports_and_collectors(site):
    site.python(
        """
        state("old").class_.declared(size=2)
        state("r").notify.declared(message=[
            call("upcase", "a"), call("map", [1, 2], block=lambda n: n * 2), variable("old::size"),
            lookup("k", type=list[int]), lookup("none", "fallback"), trusted["certname"], facts["os"],
        ])
        state("/out").file.managed(exported=True, tag="x").require(pkg="elsewhere")
        state("/in").file.managed(exported=True, tag="y")
        state("v").user.present(virtual=True), state("unused").user.present(virtual=True)
        state("end").notify.declared().require(collect("user", {"title": "v"}, shell="/bin/sh"))
        collect("file", {"tag": "y"}, exported=True)
        """,
        WEB | {"hiera.yaml": "version: 5", "data/common.yaml": "k: [1]"},
    )
    declared = site.declared()
    assert declared["Notify[r]"]["message"] == [
        "A",
        [2, 4],
        2,
        [1],
        "fallback",
        "web01.example.test",
        {"family": "Debian"},
    ]
    assert declared["User[v]"]["shell"] == "/bin/sh" and "User[unused]" not in declared
    assert declared["Notify[end]"] == {"require": "User[v]"}
    assert declared["File[/out]"]["require"] == "Package[elsewhere]"
    exports = {each["title"]: "virtual" in each for each in site.compile().catalog["resources"] if each["exported"]}
    assert exports == {"/out": True, "/in": False}


def test_an_output(site):
    assert list(site.python("output('port', [80])").declared().values()) == [{"value": [80]}]


TARGET = "t = state('t').pkg.installed(); "


@pytest.mark.parametrize(
    ("code", "added"),
    [
        ("require(t)", {"require": "Package[t]"}),
        ("watch(t)", {"subscribe": "Package[t]"}),
        ("listen(t)", {"subscribe": "Package[t]"}),
        ("onchanges(t)", {"subscribe": "Package[t]", "refreshonly": True}),
    ],
)
def test_what_a_stock_agent_is_sent(site, code, added):
    site.python(f"{TARGET}state('/d').exec.declared().{code}")
    assert site.declared()["Exec[/d]"] == added
    assert ["becomes subscribe" in each.message for each in site.compile().logs] == [True] * ("listen" in code)


@pytest.mark.parametrize(
    ("code", "word"),
    [
        ("state('/d').file.managed().onchanges(t)", "'onchanges'"),
        ("state('d').cmd.run().onchanges(t).watch(state('u').pkg.installed())", "'onchanges'"),
        ("state('u').pkg.installed().watch_in(state('d').cmd.run().onchanges(t))", "'onchanges'"),
        ("state('d').cmd.wait().onchanges(t)", "'onchanges'"),
        ("state('d').cmd.run().onfail(t)", "'onfail'"),
        ("state('d').cmd.run().prereq(t)", "'prereq'"),
        ("state('d').cmd.run().prereq_in(t)", "'prereq_in'"),
        ("state('d').cmd.call('m::f')", "cmd.call"),
        ("state('d').cmd.wait_call('m::f')", "cmd.call"),
        ("state('d').notify.declared(message=[Deferred('m::f')])", "Python function m::f"),
    ],
)
def test_what_a_stock_agent_cannot_follow_fails_the_compile(site, code, word):
    error = site.python(TARGET + code, {"modules/m/lib/bunraku/functions/m/f.py": ""}).error()
    assert error.startswith("manifests/site.py:2:") and word in error and "stock Puppet agent" in error
    assert site.declared(facts=OWN_AGENT)


def test_an_export_has_only_what_any_agent_follows(site):
    site.python(TARGET + "state('d').cmd.run(exported=True).onfail(t)")
    assert "An exported resource cannot have 'onfail'" in site.error(facts=OWN_AGENT)


@pytest.mark.parametrize("gate", ["onchanges", "onfail", "prereq"])
def test_the_in_form_of_a_gate_holds_when_its_target_is_empty_or_virtual(site, gate):
    start = "d = state('d').cmd.run(); t = state('t').pkg.installed"
    direct = site.python(f"{start}(for_each=[]); d.{gate}(t)").declared(facts=OWN_AGENT)
    assert gate in str(direct)
    assert site.python(f"{start}(for_each=[]); t.{gate}_in(d)").declared(facts=OWN_AGENT) == direct
    assert "never realized" in site.python(f"{start}(virtual=True); t.{gate}_in(d)").error(facts=OWN_AGENT)


@pytest.mark.parametrize("value", ["Sensitive('hunter2')", "Deferred('f')"])
@pytest.mark.parametrize("text", ["'a=%s' % value", "str(value)"])
def test_no_way_of_making_text_puts_a_placeholder_in_the_catalog(site, value, text):
    site.python(f"value = {value}; print(value); state('/a').file.managed(content={text})")
    assert "cannot be part of a text" in site.error()


@pytest.mark.parametrize("use", ["int(key)", "float(key.splitlines()[1])", "raise ValueError(Sensitive(key))"])
def test_a_part_of_a_secret_stays_out_of_an_error(site, use):
    site.python(f"key = Sensitive('BEGIN\\n' + 'abc'.upper() * 90).unwrap()\n{use}")
    assert "ValueError" in (error := site.error()) and "ABC" not in error


@pytest.mark.parametrize(
    "code",
    [
        "import asyncio; raise asyncio.CancelledError",
        "raise type('Stop', (BaseException,), {})",
        "raise type('Mute', (Exception,), {'__str__': None})",
    ],
)
def test_any_exception_is_an_error_at_its_line(site, code):
    assert site.python(code).error().startswith("manifests/site.py:2:")


@pytest.mark.parametrize(
    ("first", "then", "attribute", "value"),
    [
        ("pkg.installed(version='1')", "pkg.installed('vim')", "ensure", "1"),
        ("pkg.installed(version='1')", "pkg.installed(provider='apt')", "ensure", "1"),
        ("pkg.installed(version='1')", "pkg.installed(version='2')", "ensure", "2"),
        ("cmd.run('/a', provider='posix')", "cmd.run('/b')", "provider", "posix"),
        ("cmd.run('a')", "cmd.run(['/b', '*'])", "provider", None),
        ("cmd.run('a')", "cmd.run(cwd='/')", "provider", "shell"),
        ("cmd.run(['/a'])", "cmd.run('b')", "provider", "shell"),
    ],
)
@pytest.mark.parametrize("way", ["state", "extend"])
def test_adding_arguments_undoes_nothing_that_was_stated(site, way, first, then, attribute, value):
    (given,) = site.python(f"state('a').{first}; {way}('a').{then}").declared().values()
    assert given.get(attribute) == value


def test_nothing_can_be_kept_on_the_facts_for_a_later_compile(site):
    assert "AttributeError" in site.python("facts.seen = 1").error()
