"""Firewall attributes as iptables' arguments, and the rules that iptables-save lists."""

import hashlib
import re
import shlex
from collections.abc import Iterator
from typing import Literal, NamedTuple

from bunraku_agent.errors import Failure
from bunraku_agent.host.processes import run, which
from bunraku_agent.providers.base import Context


class Option(NamedTuple):
    module: str
    flag: str
    # `list` joins its values with commas, `words` takes several arguments, and `each` repeats for every value.
    form: Literal["value", "switch", "list", "words", "each"] = "value"


def _family(module: str, form: Literal["value", "switch", "list"] = "value", /, **flags: str) -> dict[str, Option]:
    return {
        attribute: Option(module, flag if flag[0] == "-" else f"--{flag}", form) for attribute, flag in flags.items()
    }


def _alike(module: str, attributes: str, form: Literal["value", "switch", "list"] = "value") -> dict[str, Option]:
    return _family(module, form, **{name: name.replace("_", "-") for name in attributes.split()})


# In the order in which they are given. iptables keeps that order, so rules look the same as the Puppet module's.
OPTIONS = {
    **_family("", source="-s", destination="-d", iniface="-i", outiface="-o"),
    **_alike("physdev", "physdev_in physdev_out"),
    **_alike("physdev", "physdev_is_bridged physdev_is_in physdev_is_out", "switch"),
    **_family("", proto="-p"),
    **_family("", "switch", isfragment="-f"),
    **_family("statistic", stat_mode="mode", stat_every="every", stat_packet="packet", stat_probability="probability"),
    **_alike("iprange", "src_range dst_range"),
    "tcp_flags": Option("tcp", "--tcp-flags", "words"),
    **_family("owner", uid="uid-owner", gid="gid-owner"),
    **_alike("mac", "mac_source"),
    "sport": Option("multiport", "--sports", "list"),
    "dport": Option("multiport", "--dports", "list"),
    "port": Option("multiport", "--ports", "list"),
    "src_type": Option("addrtype", "--src-type", "each"),
    "dst_type": Option("addrtype", "--dst-type", "each"),
    "socket": Option("socket", "", "switch"),
    **_family("pkttype", pkttype="pkt-type"),
    **_family("policy", ipsec_dir="dir", ipsec_policy="pol"),
    **_alike("state", "state", "list"),
    **_alike("conntrack", "ctstate", "list"),
    **_alike("conntrack", "ctproto ctorigsrc ctorigdst ctreplsrc ctrepldst"),
    **_alike("conntrack", "ctorigsrcport ctorigdstport ctreplsrcport ctrepldstport"),
    **_alike("conntrack", "ctstatus", "list"),
    **_alike("conntrack", "ctexpire ctdir"),
    **_family("icmp", icmp="icmp-type"),
    **_family("hl", hop_limit="hl-eq"),
    **_family("limit", limit="limit", burst="limit-burst"),
    **_alike("length", "length"),
    "recent": Option("recent", "", "words"),
    **_family("recent", rseconds="seconds"),
    **_alike("recent", "reap", "switch"),
    **_family("recent", rhitcount="hitcount", rname="name", mask="mask"),
    **_alike("recent", "rttl rsource rdest", "switch"),
    "ipset": Option("set", "--match-set", "each"),
    **_family(
        "string", string="string", string_hex="hex-string", string_algo="algo", string_from="from", string_to="to"
    ),
    **_family("", jump="-j", goto="-g", todest="to-destination", tosource="to-source", toports="to-ports", to="to"),
    **_alike("", "queue_num nflog_group nflog_prefix nflog_range nflog_threshold gateway set_mss set_dscp"),
    **_alike("", "set_dscp_class log_prefix log_level zone helper"),
    **_alike("", "queue_bypass clamp_mss_to_pmtu checksum_fill random_fully random notrack", "switch"),
    **_alike("", "log_uid log_tcp_sequence log_tcp_options log_ip_options", "switch"),
    **_family("", reject="reject-with", set_mark="set-xmark"),
    **_family("mark", match_mark="mark"),
    **_alike("tcpmss", "mss"),
    **_alike("connlimit", "connlimit_above connlimit_mask"),
    **_family("connmark", connmark="mark"),
    **_family("time", time_start="timestart", time_stop="timestop", date_start="datestart", date_stop="datestop"),
    **_family("time", "list", month_days="monthdays", week_days="weekdays"),
    **_family("time", "switch", time_contiguous="contiguous", kernel_timezone="kerneltz"),
    **_alike("hashlimit", "hashlimit_upto hashlimit_above hashlimit_name hashlimit_burst hashlimit_mode"),
    **_alike("hashlimit", "hashlimit_srcmask hashlimit_dstmask hashlimit_htable_size hashlimit_htable_max"),
    **_alike("hashlimit", "hashlimit_htable_expire hashlimit_htable_gcinterval"),
    **_alike("bpf", "bytecode"),
    **_alike("ipvs", "ipvs", "switch"),
    **_alike("cgroup", "cgroup"),
    **_family("comment", name="comment"),
}
# What iptables-save adds or leaves out, though it changes nothing.
_IMPLIED = {("--reject-with", "icmp-port-unreachable"), ("--reject-with", "icmp6-port-unreachable")} | {
    ("--limit-burst", "5"),
    ("--log-level", "4"),
    ("-p", "all"),
}
_SPELLINGS = {"--dport": "--dports", "--sport": "--sports"}


class Rule(NamedTuple):
    name: str
    table: str
    chain: str
    line: str
    arguments: list[str]


class Ruleset(NamedTuple):
    rules: list[Rule]
    # By table and chain. A chain of the user's has the policy `-`.
    policies: dict[tuple[str, str], str]


def arguments(values: dict[str, list[str]], program: str) -> list[str]:
    words: list[str] = []
    loaded = ""
    for attribute, (module, flag, form) in OPTIONS.items():
        if attribute not in values:
            continue
        if module == "icmp" and program == "ip6tables":
            module, flag = "icmp6", "--icmpv6-type"
        given = values[attribute]
        for group in [[each] for each in given] if form == "each" else [given]:
            if module and (module != loaded or module in ("multiport", "addrtype", "set")):
                words += ["-m", module]
            loaded = module
            plain = [re.sub(r"\A!\s*", "", each) if attribute not in ("name", "log_prefix") else each for each in group]
            operands = [] if form == "switch" else plain[0].split() if form in ("words", "each") else [",".join(plain)]
            words += [*(["!"] if plain != group else []), *([flag] if flag else []), *operands]
    return words


def essence(words: list[str]) -> set[tuple[str, ...]]:
    """A rule's options in a form that is equal for rules that are plainly the same."""
    groups: list[list[str]] = []
    for previous, word in zip(["", *words], words, strict=False):
        is_text = previous in ("--comment", "--log-prefix", "--string", "--nflog-prefix")
        if not groups or (not is_text and previous != "!" and word.startswith(("-", "!"))):
            groups.append([])
        groups[-1] += sorted(word.split(",")) if not is_text and "," in word else [_SPELLINGS.get(word, word)]
    return {tuple(group) for group in groups if group[0] != "-m" or group[1] == "socket"} - _IMPLIED


def ruleset(program: str, context: Context) -> Ruleset:
    return context.listing(program, lambda: _parse(run([f"{program}-save"]).output))


def _parse(listing: str) -> Ruleset:
    found, table = Ruleset([], {}), ""
    for line in listing.splitlines():
        if line.startswith("*"):
            table = line[1:]
        elif line.startswith(":"):
            chain, policy = line[1:].split()[:2]
            found.policies[table, chain] = policy
        elif line.startswith("-A "):
            try:
                _, chain, *words = shlex.split(line.replace("\\'", "'"))
            except ValueError:
                raise Failure(f"This rule cannot be read: {line}") from None
            comment = words[words.index("--comment") + 1] if "--comment" in words else ""
            # Rules that are not Puppet's rank from 9000, as the module has it.
            foreign = f"{9001 + len(found.rules)} {comment or hashlib.sha256(line.encode()).hexdigest()}"
            found.rules.append(Rule(comment if re.match(r"\d+.", comment) else foreign, table, chain, line, words))
    return found


def installed_programs() -> Iterator[str]:
    return (program for program in ("iptables", "ip6tables") if which(f"{program}-save"))


def change(program: str, table: str, words: list[str], context: Context) -> None:
    """Runs iptables, then saves the rules for the next boot."""
    context.forget(program)
    run([program, "--wait", "-t", table, *words])
    savers = (["netfilter-persistent", "save"], [f"/usr/libexec/iptables/{program}.init", "save"])
    if (saver := next((command for command in savers if which(command[0])), None)) is None:
        advice = "Firewall rules will not outlast a reboot: install iptables-persistent or iptables-services"
        context.once("unsaved rules", lambda: context.log.warning(advice))
    elif (result := run(saver, ok=None)).status:
        context.log.warning(f"Could not save the firewall's rules for the next boot: {result.complaint}")
