"""The real package managers, each with a repository of the test's own."""

import shutil
import subprocess
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bunraku_agent.providers.package.versions import compare_debian, compare_gem, compare_rpm
from conformance.tools import CONFORMANCE
from support.agent import on_a_copy_of_the_host

versions = st.from_regex(r"\A[012][01a~+.]{0,3}\Z")


@pytest.mark.skipif(not shutil.which("dpkg"), reason="needs dpkg")
@settings(max_examples=40)
@given(st.tuples(st.sampled_from(["", "1:"]), versions, st.sampled_from(["", "-0", "-1~a"])).map("".join), versions)
def test_debian_versions_order_as_dpkg_orders_them(left, right):
    relation = ["eq", "gt", "lt"][compare_debian(left, right)]
    assert subprocess.run(["dpkg", "--compare-versions", left, relation, right]).returncode == 0


@pytest.mark.skipif(not shutil.which("rpm"), reason="needs rpm")
@settings(max_examples=1)
@given(st.lists(st.from_regex(r"\A[012][01aB~^.]{0,3}\Z"), min_size=20, max_size=20, unique=True))
def test_rpm_versions_order_as_rpm_orders_them(sample):
    pairs = [(left, right) for left in sample for right in sample]
    code = "".join(f"print(rpm.vercmp('{left}', '{right}') .. ' ') " for left, right in pairs)
    answers = subprocess.check_output(["rpm", "--eval", f"%{{lua: {code}}}"], text=True).split()
    assert [compare_rpm(*pair) for pair in pairs] == list(map(int, answers))


@pytest.mark.skipif(not shutil.which("ruby"), reason="needs ruby")
def test_gem_versions_order_as_rubygems_orders_them():
    sample = "0 1 1.0 1.0.0.a 1.a 1.0.b1 1.0.b.2 1.0-rc1 1.0.1 1.10 1.9 10.0.a 10 1.0a 1.a.0.1 2.0.pre".split()
    code = "puts ARGV.map { Gem::Version.new(_1) }.then { _1.product(_1) }.map { |left, right| left <=> right }"
    answers = subprocess.check_output(["ruby", "-e", code, *sample], text=True).split()
    assert [compare_gem(left, right) for left in sample for right in sample] == list(map(int, answers))


@pytest.fixture(scope="module")
def rpms(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rpms")
    for version in ("1.0", "1.5", "2.0"):
        parts = "".join(
            f"%package {n}\nSummary: x\nProvides: virtual-{n}\n%description {n}\n%files {n}\n" for n in "abc"
        )
        head = f"Name: bk\nVersion: {version}\nRelease: 1\nSummary: x\nLicense: MIT\nBuildArch: noarch\n%description\n"
        (folder / f"{version}.spec").write_text(head + parts)
    on_a_copy_of_the_host(f"cd {folder}; rpmbuild --quiet -bb -D '_rpmdir {folder}' *.spec; createrepo_c --quiet .")
    return folder


# On Debian, rpm keeps its database in the home folder unless it is told otherwise.
RPM_HOST = """
    mkdir -p /etc/rpm /etc/yum.repos.d /etc/zypp/repos.d /etc/dnf/vars /etc/dnf/plugins
    echo '%_dbpath /var/lib/rpm' >/etc/rpm/macros
    rm -f /etc/zypp/systemCheck  # It demands a glibc in the RPM database.
    echo 12 >/etc/dnf/vars/releasever
    installed() {{ rpm -qa --qf '%{{NAME}}-%{{VERSION}}\\n' | sort | xargs; }}
    printf '[bk]\\nbaseurl=file://{rpms}\\ngpgcheck=0\\n' >/etc/zypp/repos.d/bk.repo
    expect 2 "yumrepo {{ bk: descr => test, baseurl => 'file://{rpms}', gpgcheck => false }}"
"""


# Debian cannot install dnf's plugins beside zypper. This keeps locks as versionlock lists them, and passes on the rest.
VERSIONLOCK = """#!/bin/sh
touch /run/locks
case "$3 $4" in
  'versionlock list') cat /run/locks ;;
  'versionlock add') rpm -q --qf '%{NAME}-0:%{VERSION}-%{RELEASE}.*\\n' "$5" >>/run/locks ;;
  'versionlock delete') sed -i "/^$5-0:/d" /run/locks ;;
  *) exec /usr/bin/dnf $(sed 's/-0:.*//; s/^/--exclude=/' /run/locks) "$@" ;;
esac
"""


@pytest.mark.host
@pytest.mark.needs("root", "stock")
@pytest.mark.parametrize("manager", ["dnf", "zypper"])
def test_versions_latest_and_holds_from_an_rpm_repository(rpms, manager, tmp_path):
    (tmp_path / "dnf").write_text(VERSIONLOCK)
    on_a_copy_of_the_host(
        RPM_HOST.format(rpms=rpms)
        + f"""
    install {tmp_path}/dnf /usr/local/bin
    rpm -i {rpms}/noarch/bk-a-2.0* {rpms}/noarch/bk-b-1.0*
    code="package {{ default: provider => {manager};
      bk-a: ensure => '>=1.0 <2.0', mark => hold; bk-b: ensure => latest; virtual-c: }}"
    expect 2 "$code"
    same "$(installed)" 'bk-a-1.5 bk-b-2.0 bk-c-2.0'
    expect 0 "$code"
    {manager} update -y >/dev/null
    same "$(installed)" 'bk-a-1.5 bk-b-2.0 bk-c-2.0'
    expect 6 "package {{ default: provider => {manager};
      bk-a: ensure => '2.0-1', mark => none; bk-b: ensure => absent; bk-c: ensure => purged; bk-unknown: }}"
    same "$(installed)" bk-a-2.0
    """
    )


@pytest.mark.host
@pytest.mark.needs("root", "stock")
def test_yum_and_rpm(rpms):
    on_a_copy_of_the_host(
        RPM_HOST.format(rpms=rpms)
        + f"""
    ln -s /usr/bin/dnf /usr/local/bin/yum  # As on every system that still has a yum.
    code="package {{ bk-a: provider => yum, ensure => '1.0' }}
      package {{ bk-b: provider => rpm, ensure => latest, source => '{rpms}/noarch/bk-b-1.5-1.noarch.rpm' }}"
    expect 2 "$code"
    expect 0 "$code"
    same "$(installed)" 'bk-a-1.0 bk-b-1.5'
    expect 6 "package {{ default: provider => rpm; bk-a: ensure => absent;
      bk-b: ensure => '9', source => '{rpms}/noarch/bk-b-1.0-1.noarch.rpm' }}"
    grep -q 'Failed to reach version 9: it is 1.0-1' /run/output
    same "$(installed)" bk-b-1.0
    """
    )


@pytest.mark.host
@pytest.mark.needs("root", "stock")
def test_pip(tmp_path):
    for name, version in [(name, version) for name in ("bk_a", "bk_b") for version in ("1.0", "1.5", "2.0")]:
        with zipfile.ZipFile(tmp_path / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
            info = f"{name}-{version}.dist-info"
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{info}/RECORD", f"{info}/METADATA,,\n{info}/WHEEL,,\n{info}/RECORD,,\n")
    on_a_copy_of_the_host(f"""
        export PIP_BREAK_SYSTEM_PACKAGES=1
        installed() {{ ls /usr/local/lib/python3*/dist-packages | grep -o '^bk_.-...' | xargs; }}
        pip="default: provider => pip3, install_options => ['--no-index', {{'--find-links' => '{tmp_path}'}}];"
        expect 2 "package {{ $pip 'BK-a': ensure => '1.0'; bk-b: ensure => '>1.0 <2' }}"
        same "$(installed)" 'bk_a-1.0 bk_b-1.5'
        code="package {{ $pip 'BK-a': ensure => latest; bk-b: ensure => absent }}"
        expect 2 "$code"
        expect 0 "$code"
        same "$(installed)" bk_a-2.0
    """)


@pytest.mark.host
@pytest.mark.needs("root", "stock")
def test_apt_lists_once_however_many_packages_there_are():
    on_a_copy_of_the_host(f"""
        . {CONFORMANCE}/apply/helpers.sh
        for name in a b c; do deb bk-$name 1.0; done; repo; dpkg -i /srv/repo/*.deb
        for program in dpkg-query apt-cache apt-get; do
          printf '#!/bin/sh\\nmark %s\\nexec /usr/bin/%s "$@"\\n' $program $program >/usr/local/bin/$program
        done
        chmod +x /usr/local/bin/*
        expect 2 "package {{ [bk-a, bk-b]: ensure => latest }} file {{ '/srv/t/f': content => x }}
          package {{ bk-c: ensure => latest, mark => none; [bk-x, bk-y]: ensure => absent; dpkg: }}"
        same "$(xargs </srv/log)" 'dpkg-query apt-cache'
    """)


@pytest.mark.host
@pytest.mark.needs("root", "stock")
def test_apt_key_trusts_only_the_key_that_is_named():
    on_a_copy_of_the_host("""
        export GNUPGHOME=/srv/t
        gpg -q --batch --passphrase '' --quick-generate-key test@example.test ed25519 2>/dev/null
        gpg --armor --export >key.asc
        id=$(gpg --with-colons --list-keys 2>/dev/null | awk -F: '/^fpr/ { print $10; exit }')
        unset GNUPGHOME
        expect 4 "apt_key { '0123456789ABCDEF0123456789ABCDEF01234567': source => '/srv/t/key.asc' }"
        grep -q "The key that was given is $id" /run/output
        expect 2 "apt_key { '$id': source => '/srv/t/key.asc' }"
        expect 2 "apt_key { '$id': ensure => absent }"
        ! apt-key adv --list-keys "$id" 2>/dev/null
    """)


@pytest.mark.host
@pytest.mark.needs("root", "stock")
def test_gem_follows_its_file_and_a_prune_spares_what_another_gem_needs():
    on_a_copy_of_the_host(f"""
        . {CONFORMANCE}/apply/helpers.sh
        gem_of bk-base 1.0; gem_of bk-base 2.0; gem_of bk-top 1.0
        sed -i 's/ }}$/; gem.add_dependency "bk-base" }}/' /srv/build.gemspec
        gem build --silent --force /srv/build.gemspec --output top.gem
        echo ':sources: []' >/etc/gemrc
        base="bk-base: provider => gem, ensure => latest, source => '/srv/gems/gems/bk-base"
        expect 2 "package {{ $base-1.0.gem' }}"
        expect 2 "package {{ $base-2.0.gem' }}"
        expect 0 "package {{ $base-2.0.gem' }}"
        gem install --silent --local top.gem
        expect 0 '' --prune --prune-also package
        grep -q 'would also affect bk-top' /run/output
    """)
