"""Modules' Ruby types in the agent's own features. The apply cases compare their API with stock Puppet."""

import json
import os
import shutil

import pytest

from bunraku_agent.providers.ruby import modules
from support.server import eventually, write_files

pytestmark = pytest.mark.needs("ruby")

NOTE = {
    "demo/lib/puppet/type/note.rb": """
        Puppet::Type.newtype(:note) do
          ensurable
          newparam(:path, namevar: true)
          newparam(:trouble)
          newproperty(:text)
          newproperty(:pin) do
            def is_to_s(_) = '[old pin]'
            def should_to_s(_) = '[new pin]'
          end
          def refresh = File.write("#{self[:path]}.refreshed", '')
        end
    """,
    "demo/lib/puppet/provider/note/disk.rb": """
        Puppet::Type.type(:note).provide(:disk) do
          def exists? = File.exist?(name)
          def text = File.read(name)
          def pin = '1111'
          def pin=(_); end
          def destroy = File.delete(name)

          def create
            eval(resource[:trouble] || '')
            self.text = resource[:text] || ''
          end

          def text=(text)
            File.write(name, text)
          end
        end
    """,
}


@pytest.fixture
def apply(node, tmp_path):
    def run(code, *flags, files=NOTE):
        write_files(tmp_path / "modules", files)
        return node.apply(code, "--modulepath", tmp_path / "modules", *flags)

    return run


@pytest.mark.parametrize(
    ("trouble", "told"),
    [
        ("exit!(3)", "Ruby ended while it ran Note["),
        ("Process.kill(:KILL, $$)", "Ruby ended while it ran Note["),
        ("abort", "exit"),
        ("def (o = Object.new).f() = f; o.f", "stack level too deep"),
        ("Puppet::Util::Windows.nothing", "Puppet::Util::Windows is not among the parts"),
        ("sleep", "provider_timeout"),
    ],
)
def test_a_provider_in_trouble_fails_its_own_resource_only(apply, node, trouble, told):
    outcome = apply(
        f"""
        note {{ "${{d}}/first": ensure => present }}
        note {{ "${{d}}/bad": ensure => present, trouble => '{trouble}' }}
        -> file {{ "${{d}}/dependent": content => '' }}
        note {{ "${{d}}/last": text => 'x' }}
        """,
        "--provider-timeout=2s",
    )
    assert (outcome.status, node.names()) == (6, ["first", "last"]), outcome.output
    assert told in outcome.output


def test_a_program_that_hangs_is_ended_and_a_daemon_is_left(apply, node):
    outcome = apply(
        """
        $beat = "while [ -d ${d} ] && [ ! -e ${d}/stop ]; do sleep .05; done; touch ${d}/NAME-lived"
        $daemon = "(${beat.regsubst('NAME', 'daemon')}) >/dev/null 2>&1 &"
        note { "${d}/a": ensure => present, trouble => "execute('${daemon}')" }
        note { "${d}/b": ensure => present, trouble => "execute('${beat.regsubst('NAME', 'hung')}')" }
        exec { "touch ${d}/stop; until [ -e ${d}/daemon-lived ]; do sleep .05; done; sleep .2": timeout => 10 }
        """,
        "--provider-timeout=2s",
    )
    assert node.names() == ["a", "daemon-lived", "stop"], outcome.output


def test_a_signal_leaves_a_providers_program_to_finish(apply, node):
    outcome = apply(f"""
        $work = "kill -TERM {os.getpid()}; sleep .3; seq 100000; touch ${{d}}/finished"
        note {{ "${{d}}/a": ensure => present, trouble => "execute('set -e; ${{work}}')" }}
    """)
    assert "cut short by SIGTERM" in outcome.output
    assert eventually(lambda: "finished" in node.names())


def test_a_prefetch_that_ends_ruby_is_not_tried_again(apply, node):
    provider = "demo/lib/puppet/provider/note/doomed.rb"
    files = NOTE | {
        provider: """
            Puppet::Type.type(:note).provide(:doomed, parent: :disk) do
              def self.prefetch(notes) = File.write("#{notes.keys.first}.tries", 'x', mode: 'a') && exit!
            end
        """
    }
    code = """
        note { ["${d}/a", "${d}/b"]: ensure => present, provider => doomed }
        note { "${d}/c": ensure => present, provider => disk }
    """
    assert apply(code, files=files).status == 6
    assert (node.names(), node.read("a.tries")) == (["a.tries", "c"], "x")


def test_a_purge_that_loses_its_thing_with_ruby_is_a_failure(apply, node):
    provider = "demo/lib/puppet/provider/note/disk.rb"
    listing = f"def self.instances = Dir['{node.d}/*'].map {{ |path| new(name: path) }}; def exists?"
    node.write("renamed", "")
    node.write("stray", "")
    outcome = apply(
        """
        note { "${d}/bad": ensure => present, trouble => "File.rename('${d}/renamed', '${d}/still-here'); exit!" }
        resources { note: purge => true }
        """,
        files=NOTE | {provider: NOTE[provider].replace("def exists?", listing)},
    )
    assert node.names() == ["still-here"]
    assert outcome.having("failed") == {f"Note[{node.d}/bad]", f"Note[{node.d}/renamed]"}


def test_a_plan_shows_the_changes_and_holds_the_run_to_them(apply, node, tmp_path):
    node.write("old", "before")
    code = """note { "${d}/old": text => 'after', pin => '2222' } note { "${d}/new": text => 'x', noop => false }"""
    saved = apply(code, "--save-plan", tmp_path / "plan")
    assert "text: before -> after" in saved.output
    assert "pin: [old pin] -> [new pin]" in saved.output
    assert node.names() == ["old"]

    node.write("old", "edited")
    assert "the plan is out of date" in apply(code, "--plan", tmp_path / "plan").output
    node.write("old", "before")
    followed = apply(code, "--plan", tmp_path / "plan")
    assert (followed.status, node.read("old"), node.read("new")) == (2, "after", "x")
    assert not {"1111", "2222"} & set(json.dumps(followed.report["resource_statuses"]).split('"'))


def test_a_plan_notices_an_edit_to_a_value_that_its_type_hides(apply, node, tmp_path):
    provider = "demo/lib/puppet/provider/note/disk.rb"
    files = NOTE | {provider: NOTE[provider].replace("'1111'", "text")}
    code = """note { "${d}/a": pin => '2222' }"""
    node.write("a", "1111")
    apply(code, "--save-plan", tmp_path / "plan", files=files)
    node.write("a", "3333")
    assert "the plan is out of date" in apply(code, "--plan", tmp_path / "plan", files=files).output


def test_a_target_brings_what_it_needs_and_refreshes(apply, node):
    outcome = apply(
        """
        note { "${d}/needed": ensure => present } -> note { "${d}/aim": ensure => present }
        ~> note { "${d}/listener": ensure => present }
        note { "${d}/other": ensure => present }
        """,
        f"--target=Note[{node.d}/aim]",
    )
    assert node.names() == ["aim", "listener", "listener.refreshed", "needed"], outcome.output


def test_secrets_stay_out_of_the_log_and_the_report(apply, node):
    outcome = apply(
        """
        $blurt = 'Puppet.warning(resource[:text]); raise resource[:text]'
        note { "${d}/a": text => Sensitive('hunter-two'), trouble => $blurt }
        """,
        "--debug",
    )
    assert outcome.status == 4
    assert "Warning: [redacted]" in outcome.output
    assert "hunter-two" not in outcome.output + json.dumps(outcome.report)


def test_what_a_provider_says_with_rubys_warn_is_logged(apply):
    words = 'warn "not saved"; Kernel.warn "nor sent"; warn "outdated", uplevel: 1'
    outcome = apply(f"""note {{ "${{d}}/a": ensure => present, trouble => '{words}' }}""")
    assert [log["message"] for log in outcome.report["logs"] if log["level"] == "warning"] == ["not saved", "nor sent"]


@pytest.mark.parametrize("spelling", ["inspect", "shellescape"])
def test_a_secret_that_ruby_has_quoted_is_taken_out_too(apply, spelling):
    outcome = apply(f"""
        $blurt = 'require "shellwords"; raise "bad " + resource[:text].{spelling}'
        note {{ "${{d}}/a": text => Sensitive("hunter \\"two\\" #@é\\nthree"), trouble => $blurt }}
    """)
    assert "[redacted]" in outcome.output.partition("failed: bad ")[2]
    assert "hunter" not in outcome.output + json.dumps(outcome.report)


def test_prune_leaves_what_a_ruby_type_made(apply, node):
    apply("""note { "${d}/a": ensure => present }""")
    outcome = apply("", "--prune")
    assert (node.names(), outcome.orphans) == (["a"], {f"Note[{node.d}/a]": "no way to undo it is known"})


def test_what_a_ruby_type_has_removed_is_no_orphan(apply, node):
    node.write("found", "")
    apply("""note { "${d}/made": ensure => present }""")
    apply("""note { ["${d}/found", "${d}/made", "${d}/never"]: ensure => absent }""")
    assert (node.names(), apply("").orphans) == ([], {})


def test_prune_leaves_a_native_thing_that_a_modules_type_has_taken_over(apply, node):
    code = """host { 'db': ip => '192.0.2.1', target => "${d}/hosts" }"""
    apply(code)
    own = {
        "demo/lib/puppet/type/host.rb": """
            Puppet::Type.newtype(:host) { %i[name ip target].each { |name| newparam(name) } }
        """
    }
    apply(code, "--prune", files=own)
    assert "192.0.2.1" in node.read("hosts")


def test_a_protected_thing_is_not_removed(apply, node):
    apply("""note { "${d}/a": ensure => present, tag => prevent_destroy }""")
    outcome = apply("""note { "${d}/a": ensure => absent }""")
    assert (outcome.status, node.names()) == (4, ["a"])
    assert "which is protected" in outcome.output


def test_a_reboot_ends_the_run_and_waits_for_the_report(apply, node):
    look = f'File.write("{node.d}/seen", File.read("{node.data_dir}/last_run_report.json"))'
    last_words = f"Puppet::Application.stop!; at_exit {{ {look} }}"
    outcome = apply(f"""
        note {{ "${{d}}/a": ensure => present, trouble => '{last_words}' }}
        file {{ "${{d}}/later": content => '' }}
    """)
    assert outcome.having("skipped") == {f"File[{node.d}/later]"}
    assert json.loads(node.read("seen")) == outcome.report


def test_ruby_is_not_needed_by_a_catalog_that_uses_none(apply, node):
    files = NOTE | {"demo/lib/puppet/provider/exec/other.rb": "raise 'never loaded'"}
    outcome = apply("""exec { "touch ${d}/a": }""", "--ruby=no-such-ruby", files=files)
    assert (outcome.status, node.names()) == (2, ["a"])


def test_without_ruby_the_error_names_the_file_and_the_package(apply):
    outcome = apply("""note { "${d}/a": }""", "--ruby=no-such-ruby")
    assert outcome.status == 1
    assert "demo/lib/puppet/type/note.rb needs Ruby" in outcome.output
    assert "Install the package ruby" in outcome.output


def test_a_missing_gem_is_named(apply):
    provider = "demo/lib/puppet/provider/note/disk.rb"
    files = NOTE | {
        provider: NOTE[provider].replace("def exists?", "confine feature: :paper; def exists?"),
        "demo/lib/puppet/feature/paper.rb": "Puppet.features.add(:paper, libs: %w[json paper/mill])",
    }
    assert "disk needs the Ruby library paper/mill" in apply("""note { "${d}/a": }""", files=files).output


def test_a_provider_for_another_system_may_need_what_is_not_here(apply, node):
    files = NOTE | {
        "demo/lib/puppet/provider/note/registry.rb": """
            Puppet::Type.type(:note).provide(:registry) do
              confine kernel: :windows
              defaultfor kernel: :windows
              include Puppet::Util::Windows::Registry
            end
        """
    }
    assert apply("""note { "${d}/a": ensure => present }""", files=files).status == 2
    refused = apply("""note { "${d}/b": ensure => present, provider => registry }""", files=files)
    assert refused.status == 1
    assert "Puppet::Util::Windows" in refused.output


class TestNativeStandIn:
    """`anchor` does nothing natively, and this module's own leaves a mark."""

    FILE = "puppet/type/anchor.rb"
    CODE = """
        Puppet::Type.newtype(:anchor) do
          newparam(:name)
          newparam(:extra)
          def pre_run_check = File.write(name, '')
        end
    """

    @pytest.fixture
    def tested(self, tmp_path, monkeypatch):
        write_files(tmp_path / "modules", {f"demo/lib/{self.FILE}": self.CODE})
        file = tmp_path / "modules/demo/lib" / self.FILE
        release = {"types": ["anchor"], "versions": ["demo 1.0.0"], "files": {self.FILE: modules.digest_of(file)}}
        monkeypatch.setattr(modules, "_releases", lambda: [release])
        return file

    def test_it_stands_in_for_the_tested_files(self, apply, node, tested):
        assert apply("""anchor { "${d}/a": }""", "--ruby=no-such-ruby").status == 0
        assert node.names() == []

    def test_a_patched_copy_runs(self, apply, node, tested):
        tested.write_text(tested.read_text() + "# patched\n")
        apply("""anchor { "${d}/a": }""")
        assert node.names() == ["a"]

    def test_an_earlier_module_wins(self, apply, node, tested, tmp_path):
        earlier = tmp_path / "modules/a_fork/lib" / self.FILE
        shutil.copytree(tmp_path / "modules/demo", tmp_path / "modules/a_fork")
        earlier.write_text(tested.read_text() + "# forked\n")
        apply("""anchor { "${d}/a": }""")
        assert node.names() == ["a"]

    def test_what_it_refuses_is_left_to_the_module(self, apply, node, tested):
        assert apply("""anchor { "${d}/a": extra => 1 }""").status == 0
        assert node.names() == ["a"]
