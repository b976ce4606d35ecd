"""augeas: an edit of a file through Augeas."""

from bunraku_catalog.types.declaring import declare

SCHEMA = declare(
    "augeas", "changes context force incl lens load_path onlyif provider returns root show_diff type_check"
)
