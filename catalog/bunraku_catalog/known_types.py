"""The resource types that are known without any module."""

import re

from bunraku_catalog.schemas import TitlePattern, TypeSchema


def _pattern(source: str, *attributes: str) -> TitlePattern:
    return TitlePattern(re.compile(source).search, attributes)


def _schema(
    name: str,
    attributes: str,
    namevars: tuple[str, ...] = ("name",),
    patterns: tuple[TitlePattern, ...] = (),
    isomorphic: bool = True,
    secrets: tuple[str, ...] = (),
    refreshable: bool = False,
) -> tuple[str, TypeSchema]:
    # `name` stands for the namevar in every type.
    accepted = frozenset({"name", *namevars, *attributes.split()})
    return name, TypeSchema(name, accepted, namevars, patterns, isomorphic, secrets=secrets, refreshable=refreshable)


# Puppet's own. No module can replace these.
CORE_TYPES = dict(
    [
        _schema(
            "exec",
            "creates cwd environment group logoutput onlyif path provider refresh refreshonly returns timeout tries "
            "try_sleep umask unless user",
            namevars=("command",),
            isomorphic=False,
            refreshable=True,
        ),
        _schema(
            "file",
            "backup checksum checksum_value content ctime ensure force group ignore links max_files mode mtime owner "
            "provider purge recurse recurselimit replace selinux_ignore_defaults selrange selrole seltype seluser "
            "show_diff source source_permissions sourceselect staging_location target type validate_cmd "
            "validate_replacement",
            namevars=("path",),
            patterns=(_pattern(r"(?s)\A(/|.+:/|.*[^/])/*\n?\Z", "path"),),
        ),
        _schema("filebucket", "path port server"),
        _schema(
            "group",
            "allowdupe attribute_membership attributes auth_membership ensure forcelocal gid ia_load_module members "
            "provider system",
        ),
        _schema("notify", "message withpath"),
        _schema(
            "package",
            "adminfile allow_virtual allowcdrom category configfiles description enable_only ensure flavor "
            "install_only install_options instance mark package_settings platform reinstall_on_refresh responsefile "
            "root source status uninstall_options vendor",
            namevars=("name", "provider", "command"),
        ),
        _schema("resources", "purge unless_system_user unless_uid"),
        _schema("schedule", "period periodmatch range repeat weekday"),
        _schema(
            "service",
            "binary control enable ensure flags hasrestart hasstatus logonaccount logonpassword manifest path pattern "
            "provider restart start status stop timeout",
            secrets=("logonpassword",),
            refreshable=True,
        ),
        _schema("stage", ""),
        _schema("tidy", "age backup matches max_files recurse rmdirs size type", namevars=("path",), isomorphic=False),
        _schema(
            "user",
            "allowdupe attribute_membership attributes auth_membership auths comment ensure expiry forcelocal gid "
            "groups home ia_load_module iterations key_membership keys loginclass managehome membership password "
            "password_max_age password_min_age password_warn_days profile_membership profiles project provider "
            "purge_ssh_keys role_membership roles salt shell system uid",
            secrets=("password",),
        ),
    ]
)

# Puppet's packages bundle these, so sites use them with no module of their own. Only the stock agent applies them.
_BUNDLED = [
    _schema(
        "scheduled_task",
        "arguments command compatibility description enabled ensure password provider trigger user working_dir",
        secrets=("password",),
    ),
    _schema("selmodule", "ensure provider selmoduledir selmodulepath syncversion"),
    _schema(
        "zfs",
        "aclinherit aclmode acltype atime canmount checksum compression copies dedup defaultuserquota devices ensure "
        "exec logbias mountpoint nbmand overlay primarycache provider quota readonly recordsize refquota "
        "refreservation relatime reservation secondarycache setuid shareiscsi sharenfs sharesmb snapdir sync version "
        "volsize vscan xattr zoned",
    ),
    _schema(
        "zone",
        "autoboot clone create_args dataset ensure id inherit install_args ip iptype path pool provider realhostname "
        "shares sysidcfg",
    ),
    _schema(
        "zpool",
        "ashift autoexpand cache disk ensure failmode log mirror provider raid_parity raidz spare",
        namevars=("pool",),
    ),
]

# From modules. The agent applies all but the bundled ones natively. A definition on the module path wins over these.
MODULE_TYPES = dict(
    [
        *_BUNDLED,
        _schema("alternatives", "mode path provider"),
        _schema("anchor", ""),
        _schema("apt_key", "content ensure options provider refresh server source weak_ssl", namevars=("id",)),
        _schema(
            "augeas", "changes context force incl lens load_path onlyif provider returns root show_diff type_check"
        ),
        _schema(
            "concat_file",
            "backup ensure ensure_newline force format group mode order owner replace selinux_ignore_defaults "
            "selrange selrole seltype seluser show_diff validate_cmd",
            namevars=("path",),
        ),
        _schema("concat_fragment", "content order source target"),
        _schema("cron", "command ensure environment hour minute month monthday provider special target user weekday"),
        _schema(
            "file_line",
            "after append_on_no_match encoding ensure line match match_for_absence multiple path provider replace "
            "replace_all_matches_not_matching_line",
        ),
        _schema(
            "firewall",
            "action burst bytecode cgroup chain checksum_fill clamp_mss_to_pmtu clusterip_clustermac "
            "clusterip_hash_init clusterip_hashmode clusterip_local_node clusterip_new clusterip_total_nodes "
            "condition connlimit_above connlimit_mask connmark ctdir ctexpire ctorigdst ctorigdstport ctorigsrc "
            "ctorigsrcport ctproto ctrepldst ctrepldstport ctreplsrc ctreplsrcport ctstate ctstatus date_start "
            "date_stop destination dport dst_cc dst_range dst_type ensure gateway gid goto hashlimit_above "
            "hashlimit_burst hashlimit_dstmask hashlimit_htable_expire hashlimit_htable_gcinterval "
            "hashlimit_htable_max hashlimit_htable_size hashlimit_mode hashlimit_name hashlimit_srcmask "
            "hashlimit_upto helper hop_limit icmp iniface ipsec_dir ipsec_policy ipset ipvs isfirstfrag isfragment "
            "ishasmorefrags islastfrag jump kernel_timezone length limit line log_ip_options log_level log_prefix "
            "log_tcp_options log_tcp_sequence log_uid mac_source mask match_mark month_days mss nflog_group "
            "nflog_prefix nflog_range nflog_threshold notrack onduplicaterulebehaviour outiface physdev_in "
            "physdev_is_bridged physdev_is_in physdev_is_out physdev_out pkttype port proto provider queue_bypass "
            "queue_num random random_fully rdest reap recent reject rhitcount rname rpfilter rseconds rsource rttl "
            "set_dscp set_dscp_class set_mark set_mss socket source sport src_cc src_range src_type stat_every "
            "stat_mode stat_packet stat_probability state string string_algo string_from string_hex string_to table "
            "tcp_flags time_contiguous time_start time_stop to todest toports tosource uid week_days zone",
        ),
        _schema("firewallchain", "ensure ignore ignore_foreign policy provider purge"),
        _schema("host", "comment ensure host_aliases ip provider target"),
        _schema(
            "ini_setting",
            "ensure force_new_section_creation indent_char indent_width key_val_separator path provider refreshonly "
            "section section_prefix section_suffix setting show_diff value",
        ),
        _schema(
            "ini_subsetting",
            "delete_if_empty ensure insert_type insert_value key_val_separator path provider quote_char section "
            "setting show_diff subsetting subsetting_key_val_separator subsetting_separator use_exact_match value",
        ),
        _schema("mailalias", "ensure file provider recipient target"),
        _schema(
            "mount",
            "atboot blockdevice device dump ensure fstype options pass provider remounts target",
            refreshable=True,
        ),
        _schema("selboolean", "persistent provider value"),
        _schema("ssh_authorized_key", "drop_privileges ensure key options provider target type user"),
        _schema(
            "sshkey",
            "ensure host_aliases key provider target",
            namevars=("type", "name"),
            patterns=(_pattern(r"(?m)^(.*?)@(.*)$", "name", "type"), _pattern(r"(?m)^([^@]+)$", "name")),
        ),
        _schema("sysctl", "ensure provider target val"),
        _schema("sysctl_runtime", "provider val"),
        _schema(
            "yumrepo",
            "assumeyes bandwidth baseurl cost countme deltarpm_metadata_percentage deltarpm_percentage descr enabled "
            "enablegroups ensure exclude failovermethod gpgcakey gpgcheck gpgkey http_caching include includepkgs "
            "keepalive metadata_expire metalink minrate mirrorlist mirrorlist_expire module_hotfixes password "
            "payload_gpgcheck priority protect provider proxy proxy_password proxy_username repo_gpgcheck retries "
            "s3_enabled skip_if_unavailable sslcacert sslclientcert sslclientkey sslverify target throttle timeout "
            "username",
            secrets=("password", "proxy_password"),
        ),
    ]
)

# What `cmd.call` declares. `function` names a plugin, and `callable` something that `apply` holds in memory.
CALL_TYPE = TypeSchema(
    "python_call", frozenset({"name", "function", "arguments", "callable", "refreshonly"}), python=True
)

SCHEMAS = MODULE_TYPES | CORE_TYPES | {CALL_TYPE.name: CALL_TYPE}


def secret_attributes(type_name: str) -> tuple[str, ...]:
    schema = SCHEMAS.get(type_name.lower())
    return schema.secrets if schema else ()
