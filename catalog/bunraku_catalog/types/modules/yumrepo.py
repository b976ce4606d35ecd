"""yumrepo: a repository of yum or dnf."""

from bunraku_catalog.types.declaring import declare

SCHEMA = declare(
    "yumrepo",
    "assumeyes bandwidth baseurl cost countme deltarpm_metadata_percentage deltarpm_percentage descr enabled "
    "enablegroups ensure exclude failovermethod gpgcakey gpgcheck gpgkey http_caching include includepkgs keepalive "
    "metadata_expire metalink minrate mirrorlist mirrorlist_expire module_hotfixes password payload_gpgcheck priority "
    "protect provider proxy proxy_password proxy_username repo_gpgcheck retries s3_enabled skip_if_unavailable "
    "sslcacert sslclientcert sslclientkey sslverify target throttle timeout username",
    secrets=("password", "proxy_password"),
)
