import pytest

from bunraku_catalog.values import Opaque
from bunraku_compiler.datatypes.base import DataType
from bunraku_compiler.runtime.rich_data import decode, encode

TYPES = """
String; Data; Integer[1, 2]; Integer[default, 2]; Float[0.5]; String[1]; Enum[b, a]; Enum[a, true]; Pattern[/a/, /b/];
Regexp[/a/]; Variant[String, Undef]; Optional[Binary]; Sensitive[String]; Array[Any, 1]; Array[String]; Hash[Any, Data];
Tuple[String, Integer, 1, 5]; Struct[{a => String, Optional[b] => Integer, NotUndef[c] => Any}]; Type[String]
"""


@pytest.mark.parametrize("source", TYPES.split(";"))
def test_a_type_is_read_back_from_a_catalog(site, source):
    written = site.value(source)
    assert isinstance(decode(written), DataType)
    assert encode(decode(written)) == written


def test_a_type_made_of_an_alias_is_passed_on_as_it_is(site):
    written = site.value("Array[Port]", "type Port = Integer")
    assert isinstance(decode(written), Opaque)
    assert encode(decode(written)) == written
