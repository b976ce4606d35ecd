"""The type aliases that Puppet has built in, such as `Data`."""

from bunraku_compiler.datatypes import scalars
from bunraku_compiler.datatypes.base import UNDEF, Alias, TypeType, VariantType
from bunraku_compiler.datatypes.collections import ArrayType, HashType
from bunraku_compiler.datatypes.objects import OBJECT
from bunraku_compiler.datatypes.scalars import STRING

DATA, RICH_DATA = Alias("Data"), Alias("RichData")
DATA.resolve(VariantType([scalars.SCALAR_DATA, UNDEF, ArrayType(DATA), HashType(STRING, DATA)]))
_RICH = [scalars.SCALAR, scalars.SEMVER_RANGE, scalars.BINARY, scalars.SensitiveType(), TypeType(), scalars.UriType()]
RICH_KEY, LOOKUP_KEY, LOOKUP_VALUE = Alias("RichDataKey"), Alias("Puppet::LookupKey"), Alias("Puppet::LookupValue")
RICH_KEY.resolve(VariantType([STRING, scalars.NUMERIC]))
_RICH_HASH = HashType(VariantType([STRING, scalars.NUMERIC]), RICH_DATA)
RICH_DATA.resolve(VariantType([*_RICH, OBJECT, UNDEF, scalars.DEFAULT_TYPE, _RICH_HASH, ArrayType(RICH_DATA)]))
LOOKUP_KEY.resolve(RICH_KEY)
LOOKUP_VALUE.resolve(RICH_DATA)
