"""Puppet's settings, each with the value that a Puppet Server of version 8 gives it. Durations are in seconds."""

import math

from bunraku_catalog.values import Value

_BY_FOLDER = {
    "confdir": "ssldir=ssl route_file=routes.yaml hiera_config=hiera.yaml csr_attributes=csr_attributes.yaml "
    "autosign=autosign.conf config=${config_file_name} trusted_oid_mapping_file=custom_trusted_oid_mapping.yaml "
    "fileserverconfig=fileserver.conf deviceconfig=device.conf deviceconfdir=devices",
    "codedir": "environmentpath=environments",
    "vardir": "statedir=state libdir=lib preview_outputdir=preview module_working_dir=puppet-module bucketdir=bucket "
    "yamldir=yaml server_datadir=server_data reportdir=reports devicedir=devices clientyamldir=client_yaml "
    "client_datadir=client_data clientbucketdir=clientbucket pluginfactdest=facts.d localedest=locales",
    "statedir": "statefile=state.yaml transactionstorefile=transactionstore.yaml classfile=classes.txt "
    "resourcefile=resources.txt agent_catalog_run_lockfile=agent_catalog_run.lock graphdir=graphs "
    "agent_disabled_lockfile=agent_disabled.lock lastrunreport=last_run_report.yaml",
    "ssldir": "certdir=certs ssl_lockfile=ssl.lock publickeydir=public_keys requestdir=certificate_requests "
    "privatekeydir=private_keys privatedir=private hostcrl=crl.pem",
    "cadir": "cacert=ca_crt.pem cakey=ca_key.pem capub=ca_pub.pem cacrl=ca_crl.pem csrdir=requests signeddir=signed "
    "serial=serial cert_inventory=inventory.txt",
    "certdir": "hostcert=$certname.pem localcacert=ca.pem",
    "privatekeydir": "hostprivkey=$certname.pem",
    "publickeydir": "hostpubkey=$certname.pem",
    "requestdir": "hostcsr=$certname.pem",
    "privatedir": "passfile=password",
    "rundir": "pidfile=${run_mode}.pid",
    "logdir": "puppetdlog=puppetd.log",
    "publicdir": "lastrunfile=last_run_summary.yaml",
}
_ON = """disable_i18n static_catalogs settings_catalog autoflush manage_internal_file_permissions use_last_environment
always_retry_plugins daemonize write_catalog_summary default_schedules usecacheonfailure report pluginsync rich_data
storeconfigs strict_variables exclude_unchanged_resources report_configured_environmentpath"""
_OFF = """merge_dependency_warnings trace puppet_trace profile versioned_environment_dirs strict_environment_mode
genconfig genmanifest mkusers onetime show_diff http_debug freeze_main location_trusted allow_duplicate_certs
disable_per_environment_manifest use_srv_records ignoreschedules noop use_cached_catalog ignoremissingtypes splay
report_include_system_store resubmit_facts graph ignore_plugin_errors evaltrace summarize ldapssl ldaptls tasks
document_all include_legacy_facts preprocess_deferred allow_pson_serialization
skip_logging_catalog_request_destination"""
_UNSET = """priority node_cache_terminus binder_config catalog_cache_terminus trusted_external_command manifest
environment_data_provider forge_authorization module_groups ca_fingerprint ssl_trust_store logdest sourceaddress"""
_EMPTY = """configprint prerun_command postrun_command dns_alt_names modulepath config_version code node_name_fact tags
skip_tags ldapuser ldappassword ldapbase srv_domain"""
_NONE = "path http_proxy_host http_proxy_user http_proxy_password external_nodes"
_CIPHERS = """ECDHE-ECDSA-AES128-GCM-SHA256 ECDHE-RSA-AES128-GCM-SHA256 ECDHE-ECDSA-AES256-GCM-SHA384
ECDHE-RSA-AES256-GCM-SHA384 ECDHE-ECDSA-CHACHA20-POLY1305 ECDHE-RSA-CHACHA20-POLY1305 DHE-RSA-AES128-GCM-SHA256
DHE-RSA-AES256-GCM-SHA384 DHE-RSA-CHACHA20-POLY1305 ECDHE-ECDSA-AES128-SHA256 ECDHE-RSA-AES128-SHA256
ECDHE-ECDSA-AES128-SHA ECDHE-RSA-AES128-SHA ECDHE-ECDSA-AES256-SHA384 ECDHE-RSA-AES256-SHA384 ECDHE-ECDSA-AES256-SHA
ECDHE-RSA-AES256-SHA DHE-RSA-AES128-SHA256 DHE-RSA-AES256-SHA256 AES128-GCM-SHA256 AES256-GCM-SHA384 AES128-SHA256
AES256-SHA256"""
_MINUTE, _HOUR, _DAY = 60, 3600, 86400

DEFAULTS: dict[str, Value] = {
    "name": "server",
    "confdir": "/etc/puppetlabs/puppet",
    "codedir": "/etc/puppetlabs/code",
    "vardir": "/opt/puppetlabs/server/data/puppetserver",
    "logdir": "/var/log/puppetlabs/puppetserver",
    "rundir": "/var/run/puppetlabs/puppetserver",
    "publicdir": "/opt/puppetlabs/puppet/public",
    "cadir": "/etc/puppetlabs/puppetserver/ca",
    "vendormoduledir": "/opt/puppetlabs/puppet/vendor_modules",
    **{
        name: f"${folder}/{below}"
        for folder, entries in _BY_FOLDER.items()
        for name, below in (entry.split("=") for entry in entries.split())
    },
    **dict.fromkeys(_ON.split(), True),
    **dict.fromkeys(_OFF.split(), False),
    **dict.fromkeys(_UNSET.split()),
    **dict.fromkeys(_EMPTY.split(), ""),
    **dict.fromkeys(_NONE.split(), "none"),
    # Code
    "environment": "production",
    "basemodulepath": "",
    "default_manifest": "./manifests",
    "environment_timeout": 0,
    "filetimeout": 15,
    "strict": "error",
    "node_terminus": "plain",
    "data_binding_terminus": "hiera",
    "catalog_terminus": "compiler",
    "facts_terminus": "facter",
    "default_file_terminus": "rest",
    "storeconfigs_backend": "puppetdb",
    "module_repository": "https://forgeapi.puppet.com",
    "config_file_name": "puppet.conf",
    # Names and ports
    "certname": "puppet",
    "node_name_value": "$certname",
    "server": "puppet",
    "server_list": [],
    "ca_server": "$server",
    "report_server": "$server",
    "masterport": 8140,
    "serverport": "$masterport",
    "ca_port": "$serverport",
    "report_port": "$serverport",
    "user": "puppet",
    "group": "puppet",
    # HTTP
    "http_proxy_port": 3128,
    "no_proxy": "localhost, 127.0.0.1",
    "http_keepalive_timeout": 4,
    "http_connect_timeout": 2 * _MINUTE,
    "http_read_timeout": 10 * _MINUTE,
    "http_user_agent": "Puppet",
    "http_extra_headers": [],
    "preferred_serialization_format": "json",
    "ssl_client_header": "HTTP_X_CLIENT_DN",
    "ssl_client_verify_header": "HTTP_X_CLIENT_VERIFY",
    # Certificates and checksums
    "ca_name": "Puppet CA: $certname",
    "ca_ttl": 5 * 365 * _DAY,
    "ca_refresh_interval": _DAY,
    "crl_refresh_interval": _DAY,
    "hostcert_renewal_interval": 30 * _DAY,
    "certificate_revocation": "chain",
    "ciphers": ":".join(_CIPHERS.split()),
    "key_type": "rsa",
    "keylength": 4096,
    "named_curve": "prime256v1",
    "digest_algorithm": "sha256",
    "supported_checksum_types": ["sha256", "sha384", "sha512", "sha224", "md5"],
    # Logs and reports
    "log_level": "notice",
    "disable_warnings": [],
    "syslogfacility": "daemon",
    "color": "ansi",
    "max_errors": 10,
    "max_warnings": 10,
    "max_deprecations": 10,
    "reports": "store",
    "reporturl": "http://localhost:3000/reports/upload",
    # Runs
    "runinterval": 30 * _MINUTE,
    "runtimeout": _HOUR,
    "splaylimit": "$runinterval",
    "statettl": 32 * _DAY,
    "waitforcert": 2 * _MINUTE,
    "maxwaitforcert": math.inf,
    "waitforlock": 0,
    "maxwaitforlock": _MINUTE,
    "diff": "diff",
    "diff_args": "-u",
    "maximum_uid": 4294967290,
    # Plugins and facts
    "plugindest": "$libdir",
    "pluginsource": "puppet:///plugins",
    "pluginfactsource": "puppet:///pluginfacts",
    "localesource": "puppet:///locales",
    "pluginsignore": ".svn CVS .git .hg",
    "factpath": "$vardir/lib/facter:$vardir/facts",
    "fact_name_length_soft_limit": 2560,
    "fact_value_length_soft_limit": 4096,
    "top_level_facts_soft_limit": 512,
    "number_of_facts_soft_limit": 10240,
    "payload_soft_limit": 16 * 2**20,
    # LDAP
    "ldapserver": "ldap",
    "ldapport": 389,
    "ldapstring": "(&(objectclass=puppetClient)(cn=%s))",
    "ldapclassattrs": "puppetclass",
    "ldapstackedattrs": "puppetvar",
    "ldapattrs": "all",
    "ldapparentattr": "parentnode",
}

_SINCE_8 = """allow_pson_serialization ca_refresh_interval hostcert_renewal_interval report_configured_environmentpath
skip_logging_catalog_request_destination""".split()
DEFAULTS_OF_7: dict[str, Value] = {name: value for name, value in DEFAULTS.items() if name not in _SINCE_8} | {
    "strict": "warning",
    "strict_variables": False,
    "crl_refresh_interval": None,
    "exclude_unchanged_resources": False,
    "include_legacy_facts": True,
    "number_of_facts_soft_limit": 2048,
    "preprocess_deferred": True,
}

# Debian's packages have other folders.
DEBIAN_CODEDIR = "/etc/puppet/code"
DEBIAN_DEFAULTS = {
    "confdir": "/etc/puppet",
    "logdir": "/var/log/puppetserver",
    "rundir": "/run/puppetserver",
    "publicdir": "/var/cache/puppet/public",
    "cadir": "/etc/puppet/puppetserver/ca",
    "vendormoduledir": "/usr/share/puppet/vendor_modules",
}
