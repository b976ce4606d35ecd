"""file_line: one line of a file."""

from bunraku_catalog.types.declaring import declare, named_by

SCHEMA = declare(
    "file_line",
    "after append_on_no_match encoding ensure line match match_for_absence multiple path provider replace "
    "replace_all_matches_not_matching_line",
    requires=named_by("File", "path"),
)
