"""firewall: an iptables rule."""

from collections.abc import Iterator

from bunraku_catalog.references import Reference
from bunraku_catalog.schemas import Declarations, Declared
from bunraku_catalog.types.declaring import declare, named
from bunraku_catalog.types.modules.firewallchain import packages
from bunraku_catalog.values import Value

_SERVICES = ("firewalld", "iptables", "ip6tables", "iptables-persistent", "netfilter-persistent")


def _requires(resource: Declared, given: dict[str, Value], catalog: Declarations) -> Iterator[Reference]:
    table = given.get("table", "filter")
    family = "IPv6" if given.get("provider") == "ip6tables" else "IPv4"
    for chain in (given.get("chain", "INPUT"), given.get("jump")):
        if chain and not (table == "filter" and chain in ("INPUT", "OUTPUT", "FORWARD")):
            yield Reference("Firewallchain", f"{chain}:{table}:{family}")
    yield from packages(resource, given, catalog)
    yield from named("Service", *_SERVICES)


def _precedes(resource: Declared, given: dict[str, Value], catalog: Declarations) -> Iterator[Reference]:
    yield from named("File", "/etc/sysconfig/iptables", "/etc/sysconfig/ip6tables")


SCHEMA = declare(
    "firewall",
    "action burst bytecode cgroup chain checksum_fill clamp_mss_to_pmtu clusterip_clustermac clusterip_hash_init "
    "clusterip_hashmode clusterip_local_node clusterip_new clusterip_total_nodes condition connlimit_above "
    "connlimit_mask connmark ctdir ctexpire ctorigdst ctorigdstport ctorigsrc ctorigsrcport ctproto ctrepldst "
    "ctrepldstport ctreplsrc ctreplsrcport ctstate ctstatus date_start date_stop destination dport dst_cc dst_range "
    "dst_type ensure gateway gid goto hashlimit_above hashlimit_burst hashlimit_dstmask hashlimit_htable_expire "
    "hashlimit_htable_gcinterval hashlimit_htable_max hashlimit_htable_size hashlimit_mode hashlimit_name "
    "hashlimit_srcmask hashlimit_upto helper hop_limit icmp iniface ipsec_dir ipsec_policy ipset ipvs isfirstfrag "
    "isfragment ishasmorefrags islastfrag jump kernel_timezone length limit line log_ip_options log_level log_prefix "
    "log_tcp_options log_tcp_sequence log_uid mac_source mask match_mark month_days mss nflog_group nflog_prefix "
    "nflog_range nflog_threshold notrack onduplicaterulebehaviour outiface physdev_in physdev_is_bridged "
    "physdev_is_in physdev_is_out physdev_out pkttype port proto provider queue_bypass queue_num random random_fully "
    "rdest reap recent reject rhitcount rname rpfilter rseconds rsource rttl set_dscp set_dscp_class set_mark set_mss "
    "socket source sport src_cc src_range src_type stat_every stat_mode stat_packet stat_probability state string "
    "string_algo string_from string_hex string_to table tcp_flags time_contiguous time_start time_stop to todest "
    "toports tosource uid week_days zone",
    requires=_requires,
    precedes=_precedes,
)
