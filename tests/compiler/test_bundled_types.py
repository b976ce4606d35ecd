"""The types that Puppet's packages bundle compile with no module, and bunraku's agent refuses those that it lacks."""

import pytest

from support.agent import run_command

MANIFEST = r"""
selmodule { 'shop': ensure => present, selmodulepath => '/srv/shop.pp', syncversion => true }
zpool { 'data': pool => 'tank', mirror => ['c0 c1'], ashift => 12 }
zfs { 'tank/web': compression => on, require => Zpool['tank'] }
zone { 'web': ensure => running, iptype => shared, dataset => ['tank/web'] }
scheduled_task { 'Maint\Clean': command => 'C:\clean.exe', trigger => { schedule => daily, start_time => '03:00' } }
"""


def test_they_compile_with_their_attributes_and_namevars(site):
    resources = site.resources(MANIFEST)
    assert resources["Zfs[tank/web]"] == {"compression": "on", "require": "Zpool[tank]"}
    assert resources["Scheduled_task[Maint\\Clean]"]["trigger"] == {"schedule": "daily", "start_time": "03:00"}
    assert site.resources("zpool { a: name => tank }")["Zpool[a]"] == {"pool": "tank"}
    assert "Duplicate declaration" in site.error("zpool { a: pool => tank } zpool { tank: }")
    assert "Did you mean 'quota'?" in site.error("zfs { a: qouta => '1G' }")


@pytest.mark.parametrize("where", ["manifests/zone.pp", "modules/zone/manifests/init.pp"])
def test_a_defined_type_of_the_same_name_is_still_used(site, where):
    site.write({where: "define zone ($serial) { notify { $title: message => $serial } }"})
    assert site.resources("zone { a: serial => 7 }")["Notify[a]"] == {"message": 7}


def test_the_agent_refuses_them_before_it_changes_anything(tmp_path):
    outcome = run_command(tmp_path / "data", "apply", "-e", f"file {{ '{tmp_path}/made': content => x }}{MANIFEST}")
    assert (outcome.status, (tmp_path / "made").exists()) == (1, False)
    for words in ("selmodule: 1", "zfs: 1", "zone: 1", "zpool: 1", "scheduled_task: 1", "modules named *_core"):
        assert words in outcome.output
