"""Object types that modules declare in Ruby. Only their attributes are supported, not methods written in Ruby."""

from contextlib import closing
from typing import TYPE_CHECKING

from bunraku_compiler.datatypes.base import Alias
from bunraku_compiler.datatypes.parsing import parse_type
from bunraku_compiler.errors import CompileError
from bunraku_compiler.ruby.describing import Describer
from bunraku_compiler.ruby.files import plugin
from bunraku_ruby.errors import RubyError

if TYPE_CHECKING:
    from bunraku_compiler.loading.loader import Loader


def load_data_type(path: str, loader: "Loader") -> Alias:
    try:
        with closing(Describer(path, loader)) as describer:
            name, interface = describer.run("load_data_type", *plugin(path, loader))
        alias = Alias(name)
        loader.inputs.offer_early(alias)
        alias.resolve(parse_type(f"Object[{{name => '{name}', {interface}}}]", loader.data_types.find))
    except RubyError as error:
        raise CompileError(error.message).within(f"in {path}") from None
    except CompileError as error:
        raise error.within(f"in {path}") from None
    return alias
