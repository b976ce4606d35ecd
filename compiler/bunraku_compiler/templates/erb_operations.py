"""What a native template does as it runs: printing, matching, and calling methods and the scope."""

from collections.abc import Callable

from bunraku_catalog.values import Value, to_key
from bunraku_compiler.errors import CompileError
from bunraku_compiler.ruby.functions import call_as_given
from bunraku_compiler.templates.erb_methods import send
from bunraku_compiler.templates.erb_runtime import OUTPUT, Frame, NeedsRuby, RubyClass, Step
from bunraku_compiler.values.basic import DEFAULT, Symbol, pairs_of
from bunraku_compiler.values.comparison import ruby_equal
from bunraku_compiler.values.regexp import Regexp, groups_of
from bunraku_compiler.values.text import ruby_text


def constant(value: Value) -> Step:
    return lambda frame: value


def printed(value: Value) -> str:
    if type(value) is range:
        raise NeedsRuby("A range is printed.")
    return value if type(value) is str else ruby_text(value)


def _to_puppet(value: Value) -> Value:
    if type(value) is list:
        return [_to_puppet(item) for item in value]
    if type(value) is dict:
        return {to_key(_to_puppet(key)): _to_puppet(item) for key, item in pairs_of(value)}
    if value is OUTPUT or type(value) in (Symbol, RubyClass, range):
        raise NeedsRuby("A function is given a value that only Ruby has.")
    return value


def search(frame: Frame, pattern: Value, text: Value) -> int | None:
    if type(text) is Regexp:
        pattern, text = text, pattern
    if type(pattern) is not Regexp or not (text is None or type(text) is str):
        raise NeedsRuby("=~ needs a String and a Regexp.")
    found = None if text is None else pattern.search(text)
    frame.groups = groups_of(found) if found else ()
    return found.start() if found else None


def case_equal(frame: Frame, pattern: Value, value: Value) -> bool:
    if type(pattern) is range or type(value) is Symbol or value is DEFAULT:
        raise NeedsRuby("This `when` is not known.")
    if type(pattern) is Regexp:
        return search(frame, pattern, value if type(value) is str else None) is not None
    return pattern.holds(value) if type(pattern) is RubyClass else ruby_equal(pattern, value)


def scope_method(name: str, arguments: list[Step]) -> Step:
    if as_given := name.startswith("function_"):
        name, arguments = "call_function", [constant(name.removeprefix("function_")), *arguments]
    if len(arguments) != {"lookupvar": 1, "call_function": 2}.get(name):
        raise NeedsRuby

    def run(frame: Frame) -> Value:
        first, *rest = (argument(frame) for argument in arguments)
        if not rest and type(first) is str:
            return frame.call.scope.required(first, None)
        if rest and type(first) in (str, Symbol) and type(rest[0]) is list:
            if as_given:
                return call_as_given(str(first), frame.call, _to_puppet(rest[0]))
            return frame.call.function(str(first), *_to_puppet(rest[0]))
        raise NeedsRuby(f"scope.{name} is given arguments of other types.")

    return run


def send_to(written: str, name: str, values: list[Value], block: Callable[..., Value] | None = None) -> Value:
    if values[0] is None and name not in _OF_NIL:
        raise CompileError(f"undefined method '{name}' for nil: {written[:80]} is undef")
    return send(name, values, block)


_OF_NIL = frozenset("!= & == <=> class clone dup eql? freeze inspect is_a? kind_of? nil? to_a to_f to_i to_s |".split())
