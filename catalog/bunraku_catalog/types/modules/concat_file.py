"""concat_file: a file that is made of fragments."""

from bunraku_catalog.types.declaring import declare

SCHEMA = declare(
    "concat_file",
    "backup create_empty_file ensure ensure_newline force format group mode order owner replace "
    "selinux_ignore_defaults selrange selrole seltype seluser show_diff validate_cmd",
    namevars=("path",),
    named_by_path=True,
)
