"""tidy: removal of old or large files."""

from bunraku_catalog.types.declaring import declare

SCHEMA = declare(
    "tidy",
    "age backup matches max_files recurse rmdirs size type",
    namevars=("path",),
    isomorphic=False,
)
