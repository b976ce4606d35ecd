import pytest

from bunraku_catalog.values import Opaque
from bunraku_compiler.datatypes.base import DataType
from bunraku_compiler.evaluator.rich_data import decode, encode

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


DER_BYTES = b"\x30\x82\x03\xff"
DER_AS_BINARY = {"__ptype": "Binary", "__pvalue": "MIID/w=="}


def test_content_that_is_not_utf8_reaches_the_file_as_binary(site):
    site.write({"modules/pki/files/root.cer": DER_BYTES})
    resources = site.resources("""
        define certificate($body) { file { $title: content => Sensitive($body), owner => 'josé' } }
        certificate { '/root.cer': body => file('pki/root.cer') }
    """)
    assert resources["File[/root.cer]"] == {"content": DER_AS_BINARY, "owner": "josé"}
    assert resources["Certificate[/root.cer]"] == {"body": DER_AS_BINARY}


@pytest.mark.parametrize("declaration", ["exec { '/bin/true': unless => $der }", "@@certificate { 'a': body => $der }"])
def test_such_text_is_refused_where_binary_would_mean_something_else(site, declaration):
    site.write({"modules/pki/files/root.cer": DER_BYTES})
    assert "not UTF-8" in site.error(f"define certificate($body) {{}}\n$der = file('pki/root.cer')\n{declaration}")
