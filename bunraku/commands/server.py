"""`bunraku server`."""

import argparse

from bunraku.settings import add_settings, load_settings
from bunraku_ca.settings import AuthoritySettings
from bunraku_compiler.settings import CompilerSettings
from bunraku_pdb.settings import StoreSettings
from bunraku_server.settings import DataSettings, ServerSettings


def configure(parser: argparse.ArgumentParser) -> None:
    for kind in (DataSettings, CompilerSettings, ServerSettings, AuthoritySettings, StoreSettings):
        add_settings(parser, kind)
    parser.epilog = (
        "example:\n  bunraku server --environmentpath /etc/puppetlabs/code/environments --certname puppet.example.com"
    )


def run(arguments: argparse.Namespace) -> int:
    from bunraku_server.configuration import Configuration
    from bunraku_server.launch import launch

    launch(
        lambda: Configuration(
            server=load_settings(ServerSettings, arguments),
            data=load_settings(DataSettings, arguments),
            authority=load_settings(AuthoritySettings, arguments),
            compiler=load_settings(CompilerSettings, arguments),
            store=load_settings(StoreSettings, arguments),
        )
    )
    return 0
