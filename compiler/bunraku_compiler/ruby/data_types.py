"""Object types that modules declare in Ruby. Only their attributes are supported, not methods written in Ruby."""

from collections.abc import Callable
from contextlib import closing

from bunraku_compiler.datatypes.base import Alias, DataType
from bunraku_compiler.datatypes.parsing import parse_type
from bunraku_compiler.errors import CompileError
from bunraku_compiler.loading.codebase import Codebase
from bunraku_compiler.ruby.describing import Describer
from bunraku_compiler.ruby.files import plugin
from bunraku_ruby.errors import RubyError


def load_data_type(path: str, codebase: Codebase, find: Callable[[str], DataType | None]) -> Alias:
    try:
        with closing(Describer(path, codebase)) as describer:
            name, interface = describer.run("load_data_type", *plugin(path, codebase))
        alias = Alias(name)
        codebase.inputs.offer_early(alias)
        alias.resolve(parse_type(f"Object[{{name => '{name}', {interface}}}]", find))
    except RubyError as error:
        raise CompileError(error.message, code="ruby").within(f"in {path}") from None
    except CompileError as error:
        raise error.within(f"in {path}") from None
    return alias
