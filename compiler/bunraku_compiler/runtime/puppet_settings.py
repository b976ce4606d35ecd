"""`$settings::NAME`."""

import os
from typing import TYPE_CHECKING

from bunraku_catalog.values import Value
from bunraku_compiler.errors import CompileError

if TYPE_CHECKING:
    from bunraku_compiler.runtime.compilation import Compilation


def puppet_setting(name: str, compilation: "Compilation") -> Value:
    settings, layout = compilation.settings, compilation.loader.layout
    server, _ = compilation.inputs.variable("server_facts", ["servername"])
    environmentpath = [str(folder.absolute()) for folder in settings.environmentpath]
    known: dict[str, Value] = {
        "environment": compilation.inputs.variable("environment")[0],
        "environmentpath": os.pathsep.join(environmentpath),
        "basemodulepath": os.pathsep.join(str(folder.absolute()) for folder in settings.basemodulepath),
        "modulepath": os.pathsep.join(layout.modulepath),
        "manifest": layout.manifest,
        "strict": "error" if settings.strict else "warning",
        "strict_variables": settings.strict,
        **dict.fromkeys(["server", "ca_server", "certname"], server or "puppet"),
        **({"codedir": os.path.dirname(environmentpath[0])} if environmentpath else {}),
        "storeconfigs": layout.root is not None,
        "storeconfigs_backend": "puppetdb",
        "rich_data": True,
        "tasks": False,
        "noop": False,
        **dict.fromkeys(["serverport", "masterport", "ca_port"], 8140),
        # Puppet 3's, which old code still asks for. They are undef in Puppet too.
        **dict.fromkeys(["parser", "stringify_facts", "trusted_node_data", "immutable_node_data", "templatedir"]),
        "digest_algorithm": "sha256",
        **settings.puppet_settings,
    }
    if name != "all_local" and name not in known:
        raise CompileError(
            f"$settings::{name} has no value here. Give it one in the table puppet_settings of the settings file"
        )
    return known.get(name, known)
