"""What a native template is made of. A step is a `partial` of one of these, which lacks only the frame.

Unlike closures they pickle, so a template is translated once, and not in each process.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

from bunraku_catalog.values import Value, to_key
from bunraku_compiler.errors import CompileError, Position
from bunraku_compiler.ruby.functions import call_as_given
from bunraku_compiler.templates.erb.methods import send
from bunraku_compiler.templates.erb.runtime import OUTPUT, Frame, NeedsRuby, RubyClass, Step, template_variable
from bunraku_compiler.values.basic import DEFAULT, MISSING, Symbol, is_true, pairs_of
from bunraku_compiler.values.comparison import ruby_equal
from bunraku_compiler.values.regexp import Regexp, groups_of
from bunraku_compiler.values.text import ruby_text

Setter: TypeAlias = Callable[[Frame, Value], None]

_OF_NIL = frozenset("!= & == <=> class clone dup eql? freeze inspect is_a? kind_of? nil? to_a to_f to_i to_s |".split())


class _Next(Exception):
    pass


def constant(value: object, frame: Frame) -> Value:
    return value


def located(position: Position, step: Step, frame: Frame) -> Value:
    try:
        return step(frame)
    except (NeedsRuby, CompileError) as error:
        error.position = error.position or position
        raise


def sequence(steps: Sequence[Step], frame: Frame) -> Value:
    value = None
    for step in steps:
        value = step(frame)
    return value


def branch(test: Step, then: Step, otherwise: Step, frame: Frame) -> Value:
    return then(frame) if (value := test(frame)) is not None and value is not False else otherwise(frame)


def case(subject: Step, options: Sequence[tuple[Step, Step]], otherwise: Step, frame: Frame) -> Value:
    value = subject(frame)
    return next((body for pattern, body in options if _case_equal(frame, pattern(frame), value)), otherwise)(frame)


def _case_equal(frame: Frame, pattern: object, value: object) -> bool:
    if type(pattern) is range or type(value) is Symbol or value is DEFAULT:
        raise NeedsRuby("This `when` is not known.")
    if type(pattern) is Regexp:
        return _search(frame, pattern, value if type(value) is str else None) is not None
    return pattern.holds(value) if type(pattern) is RubyClass else ruby_equal(pattern, value)


def both(left: Step, right: Step, frame: Frame) -> Value:
    return right(frame) if is_true(value := left(frame)) else value


def either(left: Step, right: Step, frame: Frame) -> Value:
    return value if is_true(value := left(frame)) else right(frame)


def negation(operand: Step, frame: Frame) -> bool:
    return not is_true(operand(frame))


def search(left: Step, right: Step, frame: Frame) -> int | None:
    return _search(frame, left(frame), right(frame))


def _search(frame: Frame, pattern: object, text: object) -> int | None:
    if type(text) is Regexp:
        pattern, text = text, pattern
    if type(pattern) is not Regexp or not (text is None or type(text) is str):
        raise NeedsRuby("=~ needs a String and a Regexp.")
    found = None if text is None else pattern.search(text)
    frame.groups = groups_of(found) if found else ()
    return found.start() if found else None


def group(index: int, frame: Frame) -> str | None:
    return frame.groups[index] if index < len(frame.groups) else None


def write_text(text: str, frame: Frame) -> Value:
    frame.output.append(text)
    return OUTPUT


def write_value(step: Step, frame: Frame) -> Value:
    frame.output.append(_printed(step(frame)))
    return OUTPUT


def string(parts: Sequence[Step], frame: Frame) -> str:
    return "".join([_printed(part(frame)) for part in parts])


def _printed(value: object) -> str:
    if type(value) is range:
        raise NeedsRuby("A range is printed.")
    return value if type(value) is str else ruby_text(value)


def array(items: Sequence[Step], frame: Frame) -> list[Value]:
    return [item(frame) for item in items]


def as_array(step: Step, frame: Frame) -> Value:
    return [value] if type(value := step(frame)) in (str, int, float, bool) else send("to_a", [value])


def as_string(step: Step, frame: Frame) -> Value:
    return send("to_s", [step(frame)])


def table(pairs: Sequence[tuple[Step, Step]], frame: Frame) -> dict[Value, Value]:
    return {to_key(key(frame)): value(frame) for key, value in pairs}


def span(first: Step, last: Step, inclusive: bool, frame: Frame) -> range:
    if type(start := first(frame)) is not int or type(stop := last(frame)) is not int:
        raise NeedsRuby("Only a range of integers is known.")
    return range(start, stop + inclusive)


def local(slot: int, frame: Frame) -> Value:
    return frame.locals.get(slot)


def instance_variable(name: str, keys: Sequence[str], frame: Frame) -> Value:
    """With the literal keys that follow it, so that a read of facts is recorded with its path."""
    value, used = (
        (frame.assigned[name], 0) if name in frame.assigned else template_variable(frame.call.scope, name, keys)
    )
    value = None if value is MISSING else value
    for index in range(used, len(keys)):
        if type(value) is str:
            frame.flow.read(value)  # The key takes a part of it.
        value = _send_to(f"@{name}" + "".join(f"[{key!r}]" for key in keys[:index]), "[]", [value, keys[index]])
    return value if name in frame.assigned else frame.flow.read(value)


def defined(name: str, frame: Frame) -> str | None:
    value = template_variable(frame.call.scope, name, ())[0]
    return "instance-variable" if name in frame.assigned or (value is not None and value is not MISSING) else None


def has_variable(name: Step, frame: Frame) -> bool:
    return frame.call.scope.lookup(ruby_text(name(frame))) not in (None, MISSING)


def assignment(setter: Setter, value: Step, frame: Frame) -> Value:
    setter(frame, result := value(frame))
    return result


def set_local(slot: int, frame: Frame, value: object) -> None:
    frame.locals[slot] = value


def set_instance_variable(name: str, frame: Frame, value: object) -> None:
    frame.assigned[name] = value


def spread(setters: Sequence[Setter], frame: Frame, value: object) -> None:
    values = value if type(value) is list else [value]
    for index, setter in enumerate(setters):
        setter(frame, values[index] if index < len(values) else None)


def method(
    written: str, name: str, target: Step, arguments: Sequence[Step], block: Step | None, safe: bool, frame: Frame
) -> Value:
    """`written` is the receiver's code, for an error."""
    if (value := target(frame)) is None and safe:
        return None
    return _send_to(written, name, [value, *[each(frame) for each in arguments]], block and block(frame))


def _send_to(written: str, name: str, values: list[Value], block: Callable[..., Value] | None = None) -> Value:
    if values[0] is None and name not in _OF_NIL:
        raise CompileError(f"undefined method '{name}' for nil: {written} is undef", code="template")
    return send(name, values, block)


def block(bind: Setter | None, single: bool, slots: dict[int, None], body: Step, frame: Frame) -> Value:
    def run(*values: object) -> Value:
        frame.locals |= slots
        if bind:
            bind(frame, values[0] if single or len(values) == 1 else list(values))
        try:
            return body(frame)
        except _Next:
            return None

    return run


def method_as_block(name: str, frame: Frame) -> Value:
    return lambda *values: send(name, list(values))


def leave_block(frame: Frame) -> None:
    raise _Next


def scope_method(name: str, arguments: list[Step]) -> Step:
    if as_given := name.startswith("function_"):
        name, arguments = "call_function", [partial(constant, name.removeprefix("function_")), *arguments]
    if len(arguments) != {"lookupvar": 1, "call_function": 2}.get(name):
        raise NeedsRuby
    return partial(_ask_scope, name, arguments, as_given)


def _ask_scope(name: str, arguments: Sequence[Step], as_given: bool, frame: Frame) -> Value:
    first, *rest = (argument(frame) for argument in arguments)
    if not rest and type(first) is str:
        return frame.flow.read(frame.call.scope.required(first, None))
    if rest and type(first) in (str, Symbol) and type(rest[0]) is list:
        given = frame.flow.give(_to_puppet(rest[0]))
        if as_given:
            return frame.flow.read(call_as_given(str(first), frame.call, given))
        return frame.flow.read(frame.call.function(str(first), *given))
    raise NeedsRuby(f"scope.{name} is given arguments of other types.")


def _to_puppet(value: object) -> Value:
    if type(value) is list:
        return [_to_puppet(item) for item in value]
    if type(value) is dict:
        return {to_key(_to_puppet(key)): _to_puppet(item) for key, item in pairs_of(value)}
    if value is OUTPUT or type(value) in (Symbol, RubyClass, range):
        raise NeedsRuby("A function is given a value that only Ruby has.")
    return value
