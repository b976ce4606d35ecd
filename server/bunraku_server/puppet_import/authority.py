"""Founds a data folder on the CA of a Puppet Server, and hands a CA back to one."""

from pathlib import Path

from bunraku_ca.authority import adopt_authority
from bunraku_ca.handback import write_puppet_ca
from bunraku_ca.puppet_ca import PuppetCa, read_puppet_ca
from bunraku_ca.settings import AuthoritySettings
from bunraku_migrations.database import open_database
from bunraku_server.data.folder import KEY_FILE, DataDir, database_of, filling, hand_over
from bunraku_server.data.note import Note
from bunraku_server.settings import DataSettings


def import_authority(source: Path, data: DataSettings, settings: AuthoritySettings) -> PuppetCa:
    ca, folder = read_puppet_ca(source), data.data_dir
    with filling(folder):
        engine = open_database(database_of(folder, data.database_url))
        try:
            adopt_authority(engine, folder / KEY_FILE, ca, settings)
        finally:
            engine.dispose()
        Note(None, data.database_url).write(folder)
    with DataDir(data, settings) as opened:
        opened.ssl.copy_trust(opened.authority)
    hand_over(folder)
    return ca


def export_authority(data: DataSettings, target: Path) -> PuppetCa:
    with DataDir(data) as opened:
        ca = opened.authority.as_puppet_ca()
    write_puppet_ca(ca, target)
    return ca
