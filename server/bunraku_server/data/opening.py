"""Opens the data folder for one of a server's processes."""

from bunraku_server.configuration import Configuration
from bunraku_server.data.folder import DataDir
from bunraku_server.data.outages import worded_failures
from bunraku_server.data.puppet_folders import noted_vardir


def open_data(configuration: Configuration) -> DataDir:
    vardir = noted_vardir(configuration.compiler, configuration.data)
    with worded_failures():
        return DataDir(
            configuration.data, configuration.authority, configuration.store, configuration.server, vardir=vardir
        )
