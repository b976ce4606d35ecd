"""ini_subsetting: a part of a setting's value in an INI file."""

from bunraku_catalog.types.declaring import declare

SCHEMA = declare(
    "ini_subsetting",
    "delete_if_empty ensure insert_type insert_value key_val_separator path provider quote_char section setting "
    "show_diff subsetting subsetting_key_val_separator subsetting_separator use_exact_match value",
)
