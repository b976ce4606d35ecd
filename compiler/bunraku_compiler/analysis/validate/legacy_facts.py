"""The flat facts that Puppet 8's agents no longer send, and the places that use them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_NAMES = """
architecture augeasversion bios_release_date bios_vendor bios_version blockdevices boardassettag boardmanufacturer
boardproductname boardserialnumber chassisassettag chassistype dhcp_servers domain fqdn gid hardwareisa hardwaremodel
hostname id interfaces lsbdistcodename lsbdistdescription lsbdistid lsbdistrelease lsbmajdistrelease
lsbminordistrelease lsbrelease macaddress manufacturer memoryfree memoryfree_mb memorysize memorysize_mb
operatingsystem operatingsystemmajrelease operatingsystemrelease osfamily physicalprocessorcount processorcount
productname rubyplatform rubysitedir rubyversion selinux selinux_config_mode selinux_config_policy
selinux_current_mode selinux_enforced selinux_policyversion serialnumber swapencrypted swapfree swapfree_mb swapsize
swapsize_mb system32 uptime uptime_days uptime_hours uptime_seconds uuid xendomains
""".split()
_FAMILIES = [
    r"(?:ipaddress|netmask|network|scope)6|ipaddress|netmask|network",
    r"(?:(?:ipaddress|netmask|network)6?|scope6|macaddress|mtu)_(?:lo|(?:eth|en|em|bond|br|wl|vlan|docker|tun)\w*\d\w*)",
    r"blockdevice_\w+_(?:model|size|vendor)|processor\d+|ssh(?:dsa|rsa|ecdsa|ed25519)key|sshfp_\w+|macosx_\w+",
]
LEGACY_FACT = re.compile("|".join([*_NAMES, *_FAMILIES]))

_NAME = rf"(?P<name>{LEGACY_FACT.pattern})(?!\w|::)"
_AS_FACT = re.compile(rf"""(?:\bfacts\s*(?:\[|\.|\.(?:get|dig)\()|\bfact\()\s*['"]?{_NAME}""")
_AS_GLOBAL = re.compile(rf"""(?:\$\{{?::|%\{{\s*(?:::)?|[\[(]\s*['"]::){_NAME}""")
_AS_VARIABLE = re.compile(rf"""(?:\$\{{?|@|(?:lookupvar|getvar)\(\s*['"]|scope\[['"]){_NAME}""")
_COMMENT = re.compile(r"(?m)^[ \t]*#(?!.*<%).*")


class Mention(NamedTuple):
    """A place where a file names a legacy fact."""

    name: str
    line: int
    as_fact: bool  # or as a variable, which the main manifest may have set


def mentions(text: str) -> Iterator[Mention]:
    text = _COMMENT.sub("", text)
    for pattern in (_AS_FACT, _AS_GLOBAL, _AS_VARIABLE):
        for found in pattern.finditer(text):
            name = found["name"]
            if pattern is not _AS_VARIABLE or not _is_local(name, text):
                yield Mention(name, text.count("\n", 0, found.start()) + 1, pattern is _AS_FACT)


def _is_local(name: str, text: str) -> bool:
    """Whether the file assigns it, or has it as a parameter."""
    assigned = rf"\${name}\s*=(?![=~>])"
    parameter = rf"(?:\b(?:class|define|function)\s+[\w:]+\s*\([^{{]*|\|[^|\n]*|^\s*(?:[A-Z].*\s)?)\${name}\s*[,)|]"
    return bool(re.search(f"{assigned}|{parameter}", text, re.MULTILINE))
