"""Turns a template's Ruby into Python closures, or says that it is outside the native subset."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from bunraku_catalog.values import Value, to_key
from bunraku_compiler.errors import CompileError, Position, Source
from bunraku_compiler.ruby.syntax import field, parse_ruby, parts_of, text_of
from bunraku_compiler.templates.erb_literals import LITERALS, unescaped
from bunraku_compiler.templates.erb_methods import METHODS, send
from bunraku_compiler.templates.erb_operations import case_equal, constant, printed, scope_method, search, send_to
from bunraku_compiler.templates.erb_runtime import OUTPUT, Frame, NeedsRuby, Step, template_variable
from bunraku_compiler.templates.erb_scanner import PRINT, TEXT, to_ruby
from bunraku_compiler.values.basic import MISSING, is_true
from bunraku_compiler.values.text import ruby_text

if TYPE_CHECKING:
    from tree_sitter import Node

_SEQUENCES = (
    "program",
    "then",
    "else",
    "do",
    "body_statement",
    "block_body",
    "parenthesized_statements",
    "interpolation",
)
_CONSTANTS = {"true": True, "false": False, "nil": None}
_Setter = Callable[[Frame, Value], None]


class _Next(Exception):
    pass


def translate(source: Source) -> Step:
    code, texts = to_ruby(source.text)
    tree = parse_ruby(code)
    # sub, gsub and split set $1 too, which only Ruby keeps track of.
    if (
        tree.has_error
        or (re.search(r"\$[1-9]", code) and re.search("sub|split", code))
        or re.search(r"\b(?:coding|frozen_string_literal)\b", code)
    ):
        raise NeedsRuby
    return _Translator(source, texts).step(tree)


class _Translator:
    def __init__(self, source: Source, texts: list[str]) -> None:
        self._source = source
        self._texts = texts
        self._scopes: list[dict[str, int]] = [{}]  # each block's local variables, by their slots
        self._slots = 0

    def step(self, node: "Node | None") -> Step:
        if node is None or node.type in _CONSTANTS:
            return constant(node and _CONSTANTS[node.type])
        if node.type in LITERALS:
            return constant(LITERALS[node.type](node))
        kind = "sequence" if node.type in _SEQUENCES else node.type.removesuffix("_modifier")
        if not hasattr(self, f"_on_{kind}"):
            raise NeedsRuby
        made: Step = getattr(self, f"_on_{kind}")(node)
        return made

    def _steps(self, node: "Node | None") -> list[Step]:
        return [self.step(part) for part in parts_of(node)]

    def _position(self, node: "Node") -> Position:
        return self._source, self._source.offset_of(node.start_point[0] + 1)

    def _located(self, node: "Node", step: Step) -> Step:
        position = self._position(node)

        def run(frame: Frame) -> Value:
            try:
                return step(frame)
            except (NeedsRuby, CompileError) as error:
                error.position = error.position or position
                raise

        return run

    def _on_sequence(self, node: "Node") -> Step:
        steps = self._steps(node)
        if len(steps) == 1:
            return steps[0]

        def run(frame: Frame) -> Value:
            value = None
            for step in steps:
                value = step(frame)
            return value

        return run

    def _on_if(self, node: "Node") -> Step:
        # A modifier's body stands first, and so do the local variables that it assigns.
        body = self.step(field(node, "body")) if node.type.endswith("_modifier") else None
        if (condition := field(node, "condition")) and condition.type in ("regex", "range"):
            raise NeedsRuby
        test = self.step(condition)
        then, otherwise = body or self.step(field(node, "consequence")), self.step(field(node, "alternative"))
        if node.type.startswith("unless"):
            then, otherwise = otherwise, then
        return lambda frame: (
            then(frame) if (value := test(frame)) is not None and value is not False else otherwise(frame)
        )

    _on_unless = _on_elsif = _on_conditional = _on_if

    def _on_case(self, node: "Node") -> Step:
        if field(node, "value") is None:
            raise NeedsRuby
        subject, options, otherwise = self.step(field(node, "value")), [], constant(None)
        for part in parts_of(node)[1:]:
            if part.type == "else":
                otherwise = self.step(part)
            else:
                patterns = [
                    self.step(parts_of(each)[0]) for each in part.children_by_field_name("pattern") if each.is_named
                ]
                body = self.step(field(part, "body"))
                options += [(pattern, body) for pattern in patterns]

        def run(frame: Frame) -> Value:
            value = subject(frame)
            return next((body for pattern, body in options if case_equal(frame, pattern(frame), value)), otherwise)(
                frame
            )

        return self._located(node, run)

    def _on_string(self, node: "Node") -> Step:
        written = text_of(node)
        if "\r" in written or written[0] not in "'\"":
            raise NeedsRuby
        if written[0] == "'":
            return constant(re.sub(r"\\([\\'])", r"\1", written[1:-1]))
        parts = [
            self.step(part) if part.type == "interpolation" else constant(unescaped(part))
            for part in node.named_children
        ]
        return lambda frame: "".join([printed(part(frame)) for part in parts])

    def _on_global_variable(self, node: "Node") -> Step:
        if not re.fullmatch(r"\$[1-9]", text_of(node)):
            raise NeedsRuby
        index = int(text_of(node)[1])
        return lambda frame: frame.groups[index] if index < len(frame.groups) else None

    def _on_array(self, node: "Node") -> Step:
        items = self._steps(node)
        return lambda frame: [item(frame) for item in items]

    def _on_hash(self, node: "Node") -> Step:
        if any(pair.type != "pair" or pair.children[1].type != "=>" for pair in parts_of(node)):
            raise NeedsRuby
        pairs = [(self.step(field(pair, "key")), self.step(field(pair, "value"))) for pair in parts_of(node)]
        return lambda frame: {to_key(key(frame)): value(frame) for key, value in pairs}

    def _on_range(self, node: "Node") -> Step:
        first, last = self.step(field(node, "begin")), self.step(field(node, "end"))
        inclusive = text_of(field(node, "operator")) == ".."

        def run(frame: Frame) -> range:
            if type(start := first(frame)) is not int or type(stop := last(frame)) is not int:
                raise NeedsRuby("Only a range of integers is known.")
            return range(start, stop + inclusive)

        return self._located(node, run)

    def _slot(self, name: str) -> int | None:
        return next((scope[name] for scope in reversed(self._scopes) if name in scope), None)

    def _on_identifier(self, node: "Node") -> Step:
        if (slot := self._slot(text_of(node))) is None:
            raise NeedsRuby
        return lambda frame: frame.locals.get(slot)

    def _on_instance_variable(self, node: "Node", keys: tuple[str, ...] = ()) -> Step:
        """With the literal keys that follow it, so that a read of facts is recorded with its path."""
        name = text_of(node)[1:]

        def run(frame: Frame) -> Value:
            value, used = (
                (frame.assigned[name], 0) if name in frame.assigned else template_variable(frame.call.scope, name, keys)
            )
            value = None if value is MISSING else value
            for index in range(used, len(keys)):
                value = send_to(f"@{name}" + "".join(f"[{key!r}]" for key in keys[:index]), "[]", [value, keys[index]])
            return value

        return self._located(node, run) if keys else run

    def _on_element_reference(self, node: "Node") -> Step:
        target, *keys = parts_of(node)
        if text_of(target) == "scope" and self._slot("scope") is None:
            return self._located(node, scope_method("lookupvar", [self.step(key) for key in keys]))
        path: list[str] = []
        inner = node
        while (
            inner.type == "element_reference"
            and len(parts := parts_of(inner)) == 2
            and re.fullmatch(r"""(['"])[^'"\\#\r]*\1""", text_of(parts[1]))
        ):
            path.insert(0, text_of(parts[1])[1:-1])
            inner = parts[0]
        if inner.type == "instance_variable":
            return self._on_instance_variable(inner, tuple(path))
        return self._sending(node, "[]", target, [self.step(key) for key in keys])

    def _setter(self, node: "Node | None", new: bool = False) -> _Setter:
        name = text_of(node)
        if node and node.type == "instance_variable":
            return lambda frame, value: frame.assigned.__setitem__(name[1:], value)
        if node and node.type in ("destructured_parameter", "left_assignment_list", "block_parameters"):
            setters = [self._setter(part, new) for part in parts_of(node)]

            def spread(frame: Frame, value: Value) -> None:
                values = value if type(value) is list else [value]
                for index, setter in enumerate(setters):
                    setter(frame, values[index] if index < len(values) else None)

            return spread
        if not node or node.type != "identifier" or (new and name in self._scopes[-1]):
            raise NeedsRuby
        slot = None if new else self._slot(name)
        if slot is None:
            self._slots += 1
            slot = self._scopes[-1][name] = self._slots
        return lambda frame, value: frame.locals.__setitem__(slot, value)

    def _on_assignment(self, node: "Node") -> Step:
        setter = self._setter(field(node, "left"))
        symbol = text_of(field(node, "operator"))[:-1] if node.type == "operator_assignment" else ""
        value = self._operation(node, symbol) if symbol else self.step(field(node, "right"))

        def run(frame: Frame) -> Value:
            setter(frame, result := value(frame))
            return result

        return run

    _on_operator_assignment = _on_assignment

    def _on_binary(self, node: "Node") -> Step:
        return self._operation(node, text_of(field(node, "operator")))

    def _operation(self, node: "Node", symbol: str) -> Step:
        if symbol not in ("&&", "and", "||", "or", "=~", "!~"):
            return self._sending(node, symbol, field(node, "left"), lambda: [self.step(field(node, "right"))])
        left, right = self.step(field(node, "left")), self.step(field(node, "right"))
        if symbol in ("&&", "and"):
            return lambda frame: right(frame) if is_true(value := left(frame)) else value
        if symbol in ("||", "or"):
            return lambda frame: value if is_true(value := left(frame)) else right(frame)
        found = self._located(node, lambda frame: search(frame, left(frame), right(frame)))
        return found if symbol == "=~" else lambda frame: found(frame) is None

    def _on_unary(self, node: "Node") -> Step:
        symbol, operand = text_of(field(node, "operator")), field(node, "operand")
        if symbol in ("!", "not"):
            value = self.step(operand)
            return lambda frame: not is_true(value(frame))
        if symbol != "defined?":
            return self._sending(node, f"{symbol}@", operand, [])
        if not (found := re.fullmatch(r"\(?\s*@(\w+)\s*\)?", text_of(operand))):
            raise NeedsRuby

        def defined(frame: Frame) -> str | None:
            value = template_variable(frame.call.scope, found[1], ())[0]
            return (
                "instance-variable"
                if found[1] in frame.assigned or (value is not None and value is not MISSING)
                else None
            )

        return defined

    def _on_next(self, node: "Node") -> Step:
        if parts_of(node) or len(self._scopes) == 1:
            raise NeedsRuby

        def run(frame: Frame) -> None:
            raise _Next

        return run

    def _on_call(self, node: "Node") -> Step:
        name, receiver, arguments = (
            text_of(field(node, "method")),
            field(node, "receiver"),
            parts_of(field(node, "arguments")),
        )
        block = arguments.pop() if arguments and arguments[-1].type == "block_argument" else field(node, "block")
        if receiver is None or (text_of(receiver) == "scope" and self._slot("scope") is None):
            if block:
                raise NeedsRuby
            steps = [self.step(argument) for argument in arguments]
            return self._located(node, scope_method(name, steps)) if receiver else self._bare_call(node, name, steps)
        safe = text_of(field(node, "operator")) == "&."
        return self._sending(node, name, receiver, lambda: [self.step(argument) for argument in arguments], block, safe)

    def _bare_call(self, node: "Node", name: str, arguments: list[Step]) -> Step:
        if len(arguments) != 1:
            raise NeedsRuby
        (argument,) = arguments
        if name == TEXT:
            text = self._texts[int(text_of(field(node, "arguments"))[1:-1])]
            return lambda frame: frame.output.append(text) or OUTPUT  # type: ignore[func-returns-value]
        if name == PRINT:
            return self._located(node, lambda frame: frame.output.append(printed(argument(frame))) or OUTPUT)  # type: ignore[func-returns-value]
        if name == "has_variable?":
            return lambda frame: frame.call.scope.lookup(ruby_text(argument(frame))) not in (None, MISSING)
        if name != "Array":
            raise NeedsRuby
        return lambda frame: (
            [value] if type(value := argument(frame)) in (str, int, float, bool) else send("to_a", [value])
        )

    def _sending(
        self,
        node: "Node",
        name: str,
        receiver: "Node | None",
        arguments: list[Step] | Callable[[], list[Step]],
        block: "Node | None" = None,
        safe: bool = False,
    ) -> Step:
        target, written = self.step(receiver), text_of(receiver)
        given = arguments() if callable(arguments) else arguments
        if not any(
            len(each.kinds) == len(given) + 1 and each.takes_block is bool(block) for each in METHODS.get(name, ())
        ):
            raise NeedsRuby
        make_block = self._block(block) if block else constant(None)

        def run(frame: Frame) -> Value:
            value = target(frame)
            return (
                None
                if safe and value is None
                else send_to(written, name, [value, *[each(frame) for each in given]], make_block(frame))
            )

        return self._located(field(node, "method") or node, run)

    def _block(self, node: "Node") -> Step:
        if node.type == "block_argument":
            if not (found := re.fullmatch(r"&:(\w+\??)", text_of(node))) or found[1] not in METHODS:
                raise NeedsRuby
            return constant(lambda *values: send(found[1], list(values)))
        self._scopes.append({})
        parameters = field(node, "parameters")
        single = len(parts_of(parameters)) == 1 and not re.search(r",\s*\|$", text_of(parameters))
        bind = self._setter(parts_of(parameters)[0] if single else parameters, new=True) if parameters else None
        body = self.step(field(node, "body"))
        slots = dict.fromkeys(self._scopes.pop().values())

        def make(frame: Frame) -> Callable[..., Value]:
            def run(*values: Value) -> Value:
                frame.locals |= slots
                if bind:
                    bind(frame, values[0] if single or len(values) == 1 else list(values))
                try:
                    return body(frame)
                except _Next:
                    return None

            return run

        return make
