"""Which of stdlib's functions warn that they are deprecated. Under Puppet 8's strictness, most then fail."""

from typing import NamedTuple

from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.state import Call
from bunraku_compiler.loading.site import Site

# stdlib 8 has data types for what these check.
_REPLACED_BY_TYPES = frozenset(
    """
    is_absolute_path is_array is_bool is_float is_ip_address is_ipv4_address is_ipv6_address is_numeric is_string
    validate_absolute_path validate_array validate_bool validate_hash validate_integer validate_ip_address
    validate_ipv4_address validate_ipv6_address validate_numeric validate_re validate_slength validate_string
    """.split()
)
# stdlib 9 has these under `stdlib::`, and the old name forwards to the new.
_RENAMED = frozenset(
    """
    batch_escape ensure_packages fqdn_rand_string fqdn_rotate has_interface_with merge os_version_gte parsehocon
    powershell_escape seeded_rand seeded_rand_string shell_escape to_json to_json_pretty to_python to_ruby to_toml
    to_yaml type_of validate_domain_name validate_email_address
    """.split()
)


class Deprecation(NamedTuple):
    key: str
    message: str
    follows_strictness: bool = True


def deprecation_of(name: str, release: tuple[int, int]) -> Deprecation | None:
    """What a function of the modern API says before it does its work."""
    if name in _REPLACED_BY_TYPES or (name == "validate_legacy" and release >= (9, 0)):
        return Deprecation(name, f"{name}() is deprecated. Check the value with a data type")
    if name in _RENAMED and release >= (9, 0):
        return Deprecation(name, f"{name}() is deprecated. Call stdlib::{name}()", release < (9, 2))
    if name == "sprintf_hash":
        return Deprecation(name, f"{name}() is deprecated. Call sprintf()")
    return None


def is_silenced(site: Site) -> bool:
    """Whether the main manifest has put an empty function in the place of `deprecation`."""
    definition = site.functions.get("deprecation")
    return definition is not None and not definition.code.body.statements


def deprecate(call: Call, key: str, message: str, follows_strictness: bool = True) -> None:
    if is_silenced(call.compilation.loader.manifests.site):
        # It is still called, as it may not take these arguments.
        arguments = [key, message] if follows_strictness else [key, message, False]
        call.function("deprecation", *arguments)
        return
    strictness = call.compilation.settings.strictness if follows_strictness else "warning"
    if strictness == "error":
        raise CompileError(f"deprecation. {key}. {message}")
    if strictness != "off":
        # Like Puppet, a server says it once, and not for every catalog.
        call.inputs.memo(("deprecation", key), call.log, "warning", message)
