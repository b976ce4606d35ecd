"""A control repository on disk, and a compiler for it."""

import json
from datetime import timedelta

import pytest

from bunraku_compiler.compiler import Compiler
from bunraku_compiler.errors import CompileError
from bunraku_compiler.request import Node
from bunraku_compiler.settings import CompilerSettings

FACTS = {"kernel": "Linux", "os": {"family": "Debian"}, "networking": {"fqdn": "web01.example.test"}}


class Site:
    def __init__(self, folder, **settings):
        self.environments = folder / "environments"
        self.root = self.environments / "production"
        (self.root / "manifests").mkdir(parents=True, exist_ok=True)
        self.settings = CompilerSettings(
            **{"environmentpath": (self.environments,), "deploy_settle": timedelta()} | settings
        )
        self.compiler = Compiler(self.settings)

    def write(self, files, environment="production"):
        for name, text in files.items():
            path = self.environments / environment / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return self

    def compile(self, manifest=None, store=None, **node):
        if manifest is not None:
            self.write({"manifests/site.pp": manifest})
        return self.compiler.compile(Node(**{"name": "web01.example.test", "facts": FACTS} | node), store)

    def resources(self, manifest=None, **node):
        return parameters_of(self.compile(manifest, **node).catalog)

    def value(self, expression, before="", **node):
        return self.resources(showing(expression, before), **node)["Notify[r]"]["message"][0]

    def error(self, manifest=None, **node):
        with pytest.raises(CompileError) as raised:
            self.compile(manifest, **node)
        return str(raised.value).replace(f"{self.root}/", "")


def showing(expression, before=""):
    return f"{before}\nnotify {{ 'r': message => [{expression}] }}\n"


def parameters_of(catalog):
    return {f"{each['type']}[{each['title']}]": each.get("parameters", {}) for each in catalog["resources"]}


def essence(catalog):
    """All of a catalog but what is new in each, as text, so that order and types count."""
    return json.dumps({key: value for key, value in catalog.items() if key not in ("catalog_uuid", "version")})
