"""What Ruby code reads or does outside its compile is seen as it happens, and decides whether a catalog is reused."""

import pytest

from bunraku_compiler.request import Node
from support.compiling import FACTS

pytestmark = pytest.mark.needs("ruby")

NODE = Node(name="a", facts=FACTS)


def compiled(site, ruby, manifest="notify { x: message => f() }"):
    function = f"Puppet::Functions.create_function(:f) do\n def f\n{ruby}\nend\nend"
    site.write({"lib/puppet/functions/f.rb": function, "manifests/site.pp": manifest})
    return site.compiler.compile_for_reuse(NODE, None, ())


def change(site, before, node=NODE, runs=None):
    return site.compiler.first_change(before.reads, node, None, before.results, runs)


def uses(result):
    return {each[1].rpartition(" uses ")[2] for each in result.reads if each[0] == "volatile"}


def test_libraries_that_only_compute_read_nothing(site):
    ruby = """
        require 'openssl'
        require 'rubygems/version'
        require 'ipaddr'
        require 'fileutils'
        $count = instance_variables.size
        [Gem::Version.new('1.2') > Gem::Version.new('1.1'), OpenSSL::HMAC.hexdigest('SHA256', 'a', 'b'),
         IPAddr.new('10.0.0.0/8').family, Random.new(1).rand(9), [1, 2].shuffle(random: Random.new(1)),
         Time.utc(2000).year, Time.new(2000).year, Pathname.new('/a/../b').cleanpath.to_s, {'a' => 1}.to_yaml]
    """
    assert uses(compiled(site, ruby)) == set()


def test_each_way_out_is_seen(site):
    ways = {
        "the clock": ["Time.now", "Time.new", "Date.today", "DateTime.now", "Thread.new { Time.now }.value"],
        "a random number": [
            "rand",
            "[1].sample",
            "Random.new",
            "SecureRandom.hex",
            "OpenSSL::Random.random_bytes(1)",
            "OpenSSL::PKey::EC.generate('prime256v1')",
        ],
        "the status of a file": [
            "File.mtime('/')",
            "Pathname.new('/').symlink?",
            "File::Stat.new('/')",
            "File.open('/', &:stat)",
        ],
        "the environment variables": ["ENV.to_h"],
        "the accounts of the host": ["Etc.getpwuid(0)"],
        "the network settings of the host": ["Socket.gethostname"],
        "DNS": ["IPSocket.getaddress('127.0.0.1')", "Addrinfo.ip('127.0.0.1')"],
        "the network": ["UDPSocket.new.close"],
        "another program": [
            "`true`",
            "system('true')",
            "IO.popen(['true']).read",
            "Open3.capture2('true')",
            "IO.read('|true')",
        ],
        "a change to a file": ["File.unlink('/no/such') rescue 0", "Dir.mkdir('/no/such') rescue 0"],
        "a file, in another thread": ["Thread.new { File.exist?('/') }.value"],
        "the extension pty.so": ["require 'pty'"],
    }
    cases = [(use, code) for use, codes in ways.items() for code in codes]
    branches = "".join(f"when {number} then {code}\n" for number, (_, code) in enumerate(cases))
    compiled(site, f"case closure_scope['facts']['n']\n{branches}end\nnil")
    for number, (use, code) in enumerate(cases):
        assert use in uses(site.compile(facts={"n": number})), code


def test_a_file_outside_the_code_is_read_again(site, tmp_path):
    file = tmp_path / "outside"
    before = compiled(site, f"File.exist?('{file}') ? File.read('{file}') : 'none'")
    assert change(site, before) is None
    file.write_text("a")
    assert change(site, before) == ("outside kind", str(file))
    before = site.compiler.compile_for_reuse(NODE, None, ())
    assert change(site, before) is None
    file.write_text("b")
    assert change(site, before) == ("outside file", str(file))


@pytest.mark.parametrize(
    "ruby",
    [
        "Dir.glob('OUT/*/key.rb')",
        "Dir['OUT/**/*.rb']",
        "Dir.glob('OUT/{none,user}/*')",
        "Dir.glob('*/key.rb', base: 'OUT')",
        "Kernel.open('OUT/user/key.rb').read rescue 0",
        "Zlib::GzipReader.open('OUT/user/key.rb', &:read) rescue 0",
        "File.readable_real?('OUT/user/key.rb')",
        "Puppet::Util.which('OUT/user/key.rb')",
        "begin; require 'OUT/user/key'; rescue LoadError; end",
        "begin; load 'OUT/user/key.rb'; rescue LoadError; end",
        "begin; $LOAD_PATH << 'OUT/user'; require 'key'; rescue LoadError; end",
    ],
)
def test_a_file_that_appears_where_ruby_looked_is_noticed(site, tmp_path, ruby):
    folder = tmp_path / "outside" / "user"
    folder.mkdir(parents=True)
    before = compiled(site, ruby.replace("OUT", str(folder.parent)))
    assert change(site, before) is None
    (folder / "key.rb").touch()
    assert change(site, before) is not None


def test_a_file_that_a_generator_writes_is_read_after_it(site, tmp_path):
    source, copy = tmp_path / "source", tmp_path / "copy"
    source.write_text("a")
    manifest = f"""class fetches {{ $_x = generate('/bin/cp', '{source}', '{copy}') }}
        class uses {{ notify {{ x: message => file('{copy}') }} }} include fetches, uses"""
    before = compiled(site, "", manifest)
    assert change(site, before) is None
    source.write_text("b")
    assert change(site, before) == ("outside file", str(copy))


@pytest.mark.parametrize("pattern", ["*/key", "**/key"])
def test_a_folder_that_takes_a_files_place_is_noticed(site, tmp_path, pattern):
    user = tmp_path / "outside" / "user"
    user.parent.mkdir()
    user.touch()
    before = compiled(site, f"Dir['{user.parent}/{pattern}']")
    user.unlink()
    user.mkdir()
    (user / "key").touch()
    assert change(site, before) == ("outside kind", str(user))


def test_a_device_is_not_read_again(site):
    assert change(site, compiled(site, "Digest::MD5.file('/dev/null').hexdigest"))[0] == "volatile"


def test_a_backend_that_finds_nothing_has_still_read_its_variable(site, monkeypatch):
    backend = """Puppet::Functions.create_function(:remote) do
        def remote(key, _, context) ENV.fetch("NO_SUCH_#{key}") { context.not_found } end
    end"""
    site.write({"hiera.yaml": "{version: 5, hierarchy: [{name: remote, lookup_key: remote}]}"})
    before = compiled(site.write({"lib/puppet/functions/remote.rb": backend}), "", "$x = lookup('a', Any, first, 1)")
    assert change(site, before) is None
    monkeypatch.setenv("NO_SUCH_a", "now")
    assert change(site, before) == ("environment variable", "NO_SUCH_a")


def test_what_changes_is_asked_again_and_compared(site):
    assert change(site, compiled(site, "Time.now.year > 2000")) is None
    assert change(site, compiled(site, "rand(2**60)"))[0] == "volatile"


def test_a_replay_has_no_effect(site, tmp_path):
    marks = tmp_path / "marks"
    before = compiled(site, f"(system('touch {marks}') rescue 0) if closure_scope['facts'].values.include?(2)")
    assert change(site, before, Node(name="a", facts=FACTS | {"uptime": 1})) is None
    assert change(site, before, Node(name="a", facts=FACTS | {"uptime": 2})) == ("variable", "facts")
    assert not marks.exists()
    assert change(site, compiled(site, f"system('echo >> {marks}')"))[0] == "volatile"
    assert marks.read_text() == "\n"


def test_a_generator_runs_once_for_each_request(site, tmp_path):
    word, marks = tmp_path / "word", tmp_path / "marks"
    word.write_text("a")
    before = compiled(site, "", f"notify {{ x: message => generate('/bin/sh', '-c', 'echo >> {marks}; cat {word}') }}")
    assert (change(site, before), len(marks.read_text())) == (None, 2)
    word.write_text("b")
    runs = {}
    assert change(site, before, runs=runs) is not None
    after = site.compiler.compile_for_reuse(NODE, None, (), runs)
    assert (after.catalog["resources"][-1]["parameters"], len(marks.read_text())) == ({"message": "b"}, 3)
