import json
import threading
from datetime import timedelta
from pathlib import Path

import pytest
import yaml

from bunraku_agent.facts import Plugins, collect, resolve, storage, virtual
from bunraku_agent.facts.distribution import operating_system
from bunraku_agent.facts.hardware import dmi
from bunraku_agent.facts.legacy import legacy_facts
from bunraku_agent.facts.machine import Machine
from bunraku_agent.log import Log
from bunraku_agent.settings import FactSettings
from support import BUNRAKU
from support.agent import on_a_copy_of_the_host, run_command
from support.server import write_files

# These move between two readings, or are about the program that does the reading.
MOVING = (
    "uptime",
    "seconds",
    "hours",
    "days",
    "load_averages",
    "memoryfree",
    "swapfree",
    "available",
    "used",
    "capacity",
    "speed",
)
# Facter lists a plain KVM among the hypervisors only where lspci or virt-what is installed.
NOT_COMPARED = ("ruby", "facterversion", "puppetversion", "hypervisors")


def leaves(value, path=""):
    if isinstance(value, dict) and value:
        return {name: leaf for key, item in value.items() for name, leaf in leaves(item, f"{path}/{key}").items()}
    return {path: type(value) if any(word in path for word in MOVING) else "" if value is None else value}


@pytest.mark.host
@pytest.mark.needs("root", "stock")
def test_facts_equal_facters_on_the_same_host(tmp_path):
    firmware = {
        "bios_vendor": "SeaBIOS", "bios_version": "1.16", "bios_date": "04/01/2014", "board_name": "Board",
        "chassis_type": "23", "sys_vendor": "Red Hat", "product_name": "KVM", "product_uuid": "0-1-2",
    }  # fmt: skip
    write_files(tmp_path / "class/dmi/id", firmware)
    disk = {
        "device/model": "Disk  \n",
        "device/vendor": "ATA",
        "size": "4194304",
        "queue/rotational": "0",
        "sdz1/size": "2048",
    }
    write_files(tmp_path / "block/sdz", disk)
    on_a_copy_of_the_host(f"""
        mkdir -p /etc/ssh; ssh-keygen -q -N '' -t ed25519 -f /etc/ssh/ssh_host_ed25519_key <<<y
        ip link add eth7 type veth peer name eth8
        ip address add 192.0.2.5/26 dev eth7; ip address add 192.0.2.70/26 dev eth7
        ip address add 2001:db8::5/64 dev eth7 nodad
        ip link set eth7 mtu 1400 up; ip route add default via 192.0.2.1
        mount --bind {tmp_path}/class /sys/class; mount --bind {tmp_path}/block /sys/block
        facter --json --show-legacy >{tmp_path}/theirs.json
        {BUNRAKU} facts --json >{tmp_path}/ours.json
    """)
    ours, theirs = (
        leaves(
            {name: value for name, value in json.loads(file.read_text()).items() if not name.startswith(NOT_COMPARED)}
        )
        for file in (tmp_path / "ours.json", tmp_path / "theirs.json")
    )
    assert {
        "/dmi/chassis/type",
        "/ssh/ed25519/key",
        "/networking/ip6",
        "/partitions//dev/sdz1/size",
        "/mountpoints///size",
    } <= theirs.keys()
    assert ours == theirs


def machine(tmp_path, files):
    return Machine(str(write_files(tmp_path / "root", files)))


SYSTEMS = yaml.safe_load(Path(__file__).with_name("systems.yaml").read_text())


@pytest.mark.parametrize("name", SYSTEMS)
def test_other_systems(tmp_path, name):
    files = {f"etc/{path}": text for path, text in SYSTEMS[name]["etc"].items()}
    found = operating_system(machine(tmp_path, files))["os"]
    assert [found["name"], found["family"], *found["release"].values()] == SYSTEMS[name]["os"]


@pytest.mark.host
@pytest.mark.needs("root", "stock")
def test_other_systems_equal_facters(tmp_path):
    names = [name for name, system in SYSTEMS.items() if "facter" not in system]
    for name in names:
        write_files(tmp_path / name / "etc", SYSTEMS[name]["etc"])
    on_a_copy_of_the_host(f"""
        rm -f /etc/os-release /etc/debian_version /usr/bin/lsb_release
        for system in {tmp_path}/*/; do
          cp -r $system/etc /
          [[ ! -e /etc/lsb_release ]] || install /etc/lsb_release /usr/bin
          facter --json os >$system/theirs.json &
          {BUNRAKU} facts --json os >$system/ours.json
          wait $!
          (cd $system; find etc -type f -exec rm /{{}} ';'; rm -f /usr/bin/lsb_release)
        done
    """)
    ours, theirs = (
        {name: json.loads((tmp_path / name / file).read_text()) for name in names}
        for file in ("ours.json", "theirs.json")
    )
    assert leaves(ours) == leaves(theirs)


FIRMWARE = {
    "aws": {"sys_vendor": "Amazon EC2", "product_name": "m7g.large"},
    "gce": {"sys_vendor": "Google", "product_name": "Google Compute Engine"},
    "azure": {"product_name": "Virtual Machine", "chassis_asset_tag": "7783-7084-3265-9085-8269-3286-77"},
}


def with_firmware(values):
    return {f"sys/class/dmi/id/{name}": value for name, value in values.items()}


@pytest.mark.parametrize(
    ("files", "kind", "hypervisors", "cloud"),
    [
        ({"etc/hostname": ""}, "physical", None, None),
        (with_firmware(FIRMWARE["aws"]), "kvm", {"kvm": {"amazon": True}}, "aws"),
        (with_firmware(FIRMWARE["gce"]), "gce", {"kvm": {"google": True}}, "gce"),
        (with_firmware(FIRMWARE["azure"]), "hyperv", {"hyperv": {}}, "azure"),
        (with_firmware({"product_name": "Virtual Machine"}), "hyperv", {"hyperv": {}}, None),
        ({"proc/1/cgroup": "0::/docker/abc1"}, "docker", {"docker": {"id": "abc1"}}, None),
        ({"proc/1/environ": "A=1\0container=lxc\0"}, "lxc", {"lxc": {}}, None),
    ],
)
def test_machines_containers_and_clouds_are_known_from_files(tmp_path, files, kind, hypervisors, cloud):
    found = virtual.virtualisation(machine(tmp_path, files))
    assert (found["virtual"], found["is_virtual"], found.get("hypervisors")) == (kind, kind != "physical", hypervisors)
    assert found.get("cloud") == (cloud and {"provider": cloud})


def test_partitions_take_their_labels_from_udev_and_dmi_its_legacy_names(tmp_path):
    files = {"sys/block/sda/device/model": "", "sys/block/sda/sda1/size": "2", "sys/block/sda/sda1/dev": "8:1"}
    files |= {
        "run/udev/data/b8:1": "E:ID_FS_TYPE=xfs\nE:ID_PART_ENTRY_NAME=root",
        "proc/mounts": "/dev/sda1 /a\\040b xfs rw 0 0",
    }
    host = machine(tmp_path, files | with_firmware({"product_serial": "S1"}))
    expected = {"filesystem": "xfs", "partlabel": "root", "size": "1.00 KiB", "size_bytes": 1024, "mount": "/a b"}
    assert storage.partitions(host) == {"partitions": {"/dev/sda1": expected}}
    assert legacy_facts(dmi(host))["serialnumber"] == "S1"


METADATA = {
    "/latest/api/token": "token",
    "/latest/meta-data/": "instance-id\niam/\npublic-keys/",
    "/latest/meta-data/instance-id": "i-1",
    "/latest/meta-data/iam/": "security-credentials/",
    "/latest/meta-data/public-keys/": "0=admin",
    "/latest/meta-data/public-keys/0/": "openssh-key",
    "/latest/meta-data/public-keys/0/openssh-key": "ssh-rsa AA",
    "/computeMetadata/v1/": '{"instance": {"zone": "projects/1/zones/z1"}}',
    "/metadata/instance": '{"compute": {"name": "vm"}}',
}


@pytest.mark.parametrize(
    ("provider", "header", "name", "value"),
    [
        (
            "aws",
            "X-aws-ec2-metadata-token",
            "ec2_metadata",
            {"instance-id": "i-1", "iam": {}, "public-keys": {"0": {"openssh-key": "ssh-rsa AA"}}},
        ),
        ("gce", "Metadata-Flavor", "gce", {"instance": {"zone": "z1"}}),
        ("azure", "Metadata", "az_metadata", {"compute": {"name": "vm"}}),
    ],
)
def test_metadata_is_read_only_when_it_is_turned_on(tmp_path, web, provider, header, name, value):
    asked = []

    def answer(request):
        asked.append(request.path)
        body = METADATA.get(request.path.partition("?")[0])
        return (
            (401 if request.command == "GET" and header not in request.headers else 200 if body else 404),
            {},
            (body or "").encode(),
        )

    host, url = machine(tmp_path, with_firmware(FIRMWARE[provider])), f"http://127.0.0.1:{web(answer)}"

    def facts(on):
        settings = FactSettings(external_dir=(), cloud_metadata=on, cloud_metadata_url=url)
        return collect(settings, Plugins(puppet_version="8.0.0"), Log("err"), host)

    assert (name in facts(False), asked) == (False, [])
    assert facts(True)[name] == value
    assert not [path for path in asked if "credentials" in path]


def test_a_built_in_fact_that_hangs_or_fails_costs_a_warning():
    release, log = threading.Event(), Log()

    def dead_mount(machine):
        release.wait()
        return {"late": 1}

    def odd_file(machine):
        return {"number": int("many")}

    assert resolve([dead_mount, odd_file, lambda machine: {"fine": 1}], Machine(), 0.5, log) == {"fine": 1}
    release.set()
    assert [line.message.partition(" are left out")[0] for line in log.lines] == [
        "The facts about dead mount",
        "The facts about odd file",
    ]


def gather(tmp_path, files, **plugins):
    write_files(tmp_path, files)
    log = Log()
    settings = FactSettings(external_dir=(tmp_path / "facts.d",), fact_timeout=timedelta(seconds=2))
    facts = collect(settings, Plugins(puppet_version="8.0.0", libraries=[tmp_path / "lib"], **plugins), log)
    return facts, "\n".join(line.message for line in log.lines)


def test_external_facts_as_people_save_them_and_as_they_break(tmp_path):
    files = {
        "a.txt": "\ufeffText=a=b \r\n\r\n# not=this\r\n",
        "b.json": '\ufeff{"json": {"n": [1, null]}}\r\n',
        "c.yaml": "\ufeff---\r\n\r\nyaml: 2020-01-02\r\nkernel: Mine\r\n",
        "d.sh": "#!/bin/sh\necho 'motto=note: this'",
        "e.sh": "#!/bin/sh\necho 'printed: [1]'",
        "hangs.sh": "#!/bin/sh\nsleep 600",
        "fails.sh": "#!/bin/sh\necho half=1; echo why >&2; exit 3",
        "windows.sh": "#!/bin/sh\r\necho a=1\r\n",
        "d.yaml": "mac: 52:54:00:12:34:56\nlocal: ::1\nthousand: 1,000",
        "broken.yaml": "password: [hunter2",
        "list.json": "[1]",
    }
    facts, warnings = gather(tmp_path, {f"facts.d/{name}": text for name, text in files.items()})
    expected = {
        "text": "a=b",
        "json": {"n": [1, ""]},
        "yaml": "2020-01-02",
        "mac": "52:54:00:12:34:56",
        "local": "::1",
        "thousand": 1000,
        "kernel": "Mine",
        "motto": "note: this",
        "printed": [1],
    }
    assert {name: facts.get(name) for name in [*expected, "half", "# not"]} == expected | {"half": "1", "# not": None}
    for cause in ("hangs.sh are left out", "returned 3, and said: why", "CRLF", "not valid YAML", "must map names"):
        assert cause in warnings
    assert "hunter2" not in warnings


def test_a_python_fact_that_fails_shows_no_part_of_a_secret(tmp_path):
    code = """
from bunraku.dsl import Sensitive
from bunraku.plugins import fact, run

KEY = Sensitive("BEGIN\\ncorrect horse battery\\nEND").unwrap()

@fact
def a_line():
    return int(KEY.splitlines()[1])

@fact
def a_command():
    run(["false", Sensitive("hunter2").unwrap()])
"""
    _, warnings = gather(tmp_path, {"lib/bunraku/facts/a.py": code})
    assert "base 10: '[redacted]'" in warnings and "'false [redacted]' returned 1" in warnings


RUBY_FACTS = """
require 'facter'
require 'puppet/util/package'
require 'facter/util/helper'
puts 'noise'
Facter.add(:first) { setcode { [Facter.value('os.name') == Facter[:operatingsystem].value,
  Facter.value(:later), Helper::WORD] } }
Facter.add(:hangs) { setcode { Facter::Core::Execution.execute('sleep 600') } }
Facter.add(:exits) { setcode { exit!(1) } }
Facter.add(:raises) { setcode { raise 'broken' } }
Facter.add(:later) { confine(kernel: /linux/); confine { true }
  confine(:kernel) { |k| k == 'linux' }; setcode 'echo " hi "' }
Facter.add(:missing) { setcode 'no-such-program' }
Facter.add(:kernel) { setcode { 'too light' } }
Facter.add(:timezone) { has_weight 1; setcode { "#{Facter.value(:kernel)}!" } }
Facter.add(:fixed) { has_weight 99; setcode { 'ruby' } }
Facter.add(:newer) { setcode { Puppet::Util::Package.versioncmp('1.10', '1.9') } }
Facter.add(:gems) { setcode { $LOADED_FEATURES.grep(%r{/(facter|puppet)\\.rb$}) - [$0] } }
Facter.add(:parts, type: :aggregate) do
  chunk(:b, require: :a) { |a| { list: [a[:list].size] } }
  chunk(:a) { { list: [:x] } }
end
"""


@pytest.mark.needs("ruby")
def test_ruby_facts(tmp_path):
    files = {"lib/facter/all.rb": RUBY_FACTS, "lib/facter/bad.rb": "def", "facts.d/a.txt": "fixed=external"}
    facts, warnings = gather(tmp_path, files | {"lib/facter/util/helper.rb": "module Helper; WORD = 'é'; end"})
    expected = {"first": [True, "hi", "é"], "kernel": "Linux", "timezone": "Linux!", "fixed": "external", "newer": 1}
    expected |= {"gems": [], "parts": {"list": ["x", 1]}, "hangs": None, "exits": None, "raises": None, "missing": None}
    assert {name: facts.get(name) for name in expected} == expected
    for cause in ("hangs is left out: it took over 2 seconds", "exits is left out", "raises: broken", "bad.rb"):
        assert cause in warnings


@pytest.mark.needs("ruby")
@pytest.mark.scenario
def test_each_ruby_fact_has_the_whole_timeout(tmp_path):
    code = "%w[a b c d].each { |name| Facter.add(name) { setcode { sleep(0.7) && name } } }"
    facts, warnings = gather(tmp_path, {"lib/facter/slow.rb": code})
    assert ([facts.get(name) for name in "abcd"], warnings) == (["a", "b", "c", "d"], "")


@pytest.mark.needs("ruby")
def test_a_fact_that_fails_inside_the_shim_is_placed_in_its_own_file(tmp_path):
    _, warnings = gather(tmp_path, {"lib/facter/odd.rb": "Facter.add(:odd) { setcode { Puppet::Util::Windows } }"})
    assert "lib/facter/odd.rb:1" in warnings


def test_ruby_facts_without_ruby_cost_a_warning(tmp_path):
    facts, warnings = gather(tmp_path, {"lib/facter/a.rb": ""}, ruby="no-such-ruby")
    assert ("install the package ruby" in warnings, facts["kernel"]) == (True, "Linux")


@pytest.mark.host
@pytest.mark.needs("root", "stock")
def test_real_modules_facts_equal_puppets(forge, tmp_path):
    on_a_copy_of_the_host(f"""
        ln -s {forge}/{{stdlib,firewall,openstacklib}} .
        puppet facts show --show-legacy --modulepath /srv/t >{tmp_path}/theirs.json
        {BUNRAKU} facts --json --modulepath /srv/t >{tmp_path}/ours.json 2>{tmp_path}/warnings
    """)
    ours, theirs = (json.loads((tmp_path / name).read_text()) for name in ("ours.json", "theirs.json"))
    names = [
        "root_home",
        "package_provider",
        "service_provider",
        "iptables_version",
        "os_workers",
        "ruby",
        "is_pe",
    ]
    assert [ours[name] for name in names] == [theirs[name] for name in names]
    assert theirs.keys() - ours.keys() <= {"puppet_environmentpath", "puppet_server"}
    assert (tmp_path / "warnings").read_text() == ""


def test_the_command(tmp_path, monkeypatch):
    monkeypatch.setenv("FACTER_Role", "web")
    assert run_command(tmp_path, "facts", "role").output == "web\n"
    assert json.loads(run_command(tmp_path, "facts", "kernel", "os.selinux.enabled", "--json").output).keys() == {
        "kernel",
        "os.selinux.enabled",
    }
    assert "kernel => Linux\n" in run_command(tmp_path, "facts").output
    missing = run_command(tmp_path, "facts", "os.nothing")
    assert (missing.status, missing.output) == (1, "Error: this node has no fact os.nothing\n")


@pytest.mark.needs("ruby")
def test_a_ruby_fact_reads_puppets_settings(tmp_path):
    folder = tmp_path / "modules/site/lib/facter"
    folder.mkdir(parents=True)
    code = "[Puppet[:localcacert], Puppet.settings.values(:production, :main).interpolate(:libdir)].join(' ')"
    (folder / "paths.rb").write_text(f"Facter.add(:paths) {{ setcode {{ {code} }} }}")
    done = run_command(tmp_path, "facts", "paths", "--modulepath", str(tmp_path / "modules"))
    assert done.output == f"{tmp_path}/ssl/certs/ca.pem {tmp_path}/lib\n"
