"""How a catalog differs for a node that a rollout is trying its release on."""

import os

from bunraku_catalog.wire import Json
from bunraku_compiler.deploy_marks import DeployUnderWay
from bunraku_compiler.releases import Release, named_release
from bunraku_compiler.settings import CompilerSettings
from bunraku_server.pool.messages import Canary


def release_of(canary: Canary, settings: CompilerSettings) -> Release:
    release = named_release(settings, canary.environment, canary.release)
    if not os.path.exists(f"{release.folder}.json"):
        raise DeployUnderWay(f"it is still staging the commit {release.commit}, which this node is to try")
    return release


def as_dry_run(catalog: Json) -> Json:
    """The run may be a scheduled one, without --noop. bunraku's agent takes the key `noop` for that flag."""
    for resource in catalog["resources"]:
        if resource["kind"] == "compilable_type" and resource["type"] != "Stage":
            resource.setdefault("parameters", {})["noop"] = True
    return catalog | {"noop": True}
