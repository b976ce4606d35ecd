"""Turns a template's Ruby into steps, or says that it is outside the native subset."""

import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from bunraku_compiler.errors import Source
from bunraku_compiler.ruby.syntax import field, parse_ruby, parts_of, text_of
from bunraku_compiler.templates.erb import steps
from bunraku_compiler.templates.erb.literals import LITERALS, unescaped
from bunraku_compiler.templates.erb.methods import METHODS
from bunraku_compiler.templates.erb.runtime import NeedsRuby, Step
from bunraku_compiler.templates.erb.scanner import PRINT, TEXT, to_ruby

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
_OF_ONE_ARGUMENT = {"has_variable?": steps.has_variable, "Array": steps.as_array, "String": steps.as_string}
_SHOWN_RECEIVER = 80


def constant(value: object) -> Step:
    return partial(steps.constant, value)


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

    def _located(self, node: "Node", step: Step) -> Step:
        return partial(steps.located, (self._source, self._source.offset_of(node.start_point[0] + 1)), step)

    def _on_sequence(self, node: "Node") -> Step:
        parts = self._steps(node)
        return parts[0] if len(parts) == 1 else partial(steps.sequence, parts)

    def _on_if(self, node: "Node") -> Step:
        # A modifier's body stands first, and so do the local variables that it assigns.
        body = self.step(field(node, "body")) if node.type.endswith("_modifier") else None
        if (condition := field(node, "condition")) and condition.type in ("regex", "range"):
            raise NeedsRuby
        test = self.step(condition)
        then, otherwise = body or self.step(field(node, "consequence")), self.step(field(node, "alternative"))
        if node.type.startswith("unless"):
            then, otherwise = otherwise, then
        return partial(steps.branch, test, then, otherwise)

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
        return self._located(node, partial(steps.case, subject, options, otherwise))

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
        return partial(steps.string, parts)

    def _on_global_variable(self, node: "Node") -> Step:
        if not re.fullmatch(r"\$[1-9]", text_of(node)):
            raise NeedsRuby
        return partial(steps.group, int(text_of(node)[1]))

    def _on_array(self, node: "Node") -> Step:
        return partial(steps.array, self._steps(node))

    def _on_hash(self, node: "Node") -> Step:
        if any(pair.type != "pair" or pair.children[1].type != "=>" for pair in parts_of(node)):
            raise NeedsRuby
        pairs = [(self.step(field(pair, "key")), self.step(field(pair, "value"))) for pair in parts_of(node)]
        return partial(steps.table, pairs)

    def _on_range(self, node: "Node") -> Step:
        first, last = self.step(field(node, "begin")), self.step(field(node, "end"))
        return self._located(node, partial(steps.span, first, last, text_of(field(node, "operator")) == ".."))

    def _slot(self, name: str) -> int | None:
        return next((scope[name] for scope in reversed(self._scopes) if name in scope), None)

    def _on_identifier(self, node: "Node") -> Step:
        if (slot := self._slot(text_of(node))) is None:
            raise NeedsRuby
        return partial(steps.local, slot)

    def _on_instance_variable(self, node: "Node", keys: tuple[str, ...] = ()) -> Step:
        step = partial(steps.instance_variable, text_of(node)[1:], keys)
        return self._located(node, step) if keys else step

    def _on_element_reference(self, node: "Node") -> Step:
        target, *keys = parts_of(node)
        if text_of(target) == "scope" and self._slot("scope") is None:
            return self._located(node, steps.scope_method("lookupvar", [self.step(key) for key in keys]))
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

    def _setter(self, node: "Node | None", new: bool = False) -> steps.Setter:
        name = text_of(node)
        if node and node.type == "instance_variable":
            return partial(steps.set_instance_variable, name[1:])
        if node and node.type in ("destructured_parameter", "left_assignment_list", "block_parameters"):
            return partial(steps.spread, [self._setter(part, new) for part in parts_of(node)])
        if not node or node.type != "identifier" or (new and name in self._scopes[-1]):
            raise NeedsRuby
        slot = None if new else self._slot(name)
        if slot is None:
            self._slots += 1
            slot = self._scopes[-1][name] = self._slots
        return partial(steps.set_local, slot)

    def _on_assignment(self, node: "Node") -> Step:
        setter = self._setter(field(node, "left"))
        symbol = text_of(field(node, "operator"))[:-1] if node.type == "operator_assignment" else ""
        value = self._operation(node, symbol) if symbol else self.step(field(node, "right"))
        return partial(steps.assignment, setter, value)

    _on_operator_assignment = _on_assignment

    def _on_binary(self, node: "Node") -> Step:
        return self._operation(node, text_of(field(node, "operator")))

    def _operation(self, node: "Node", symbol: str) -> Step:
        if symbol not in ("&&", "and", "||", "or", "=~", "!~"):
            return self._sending(node, symbol, field(node, "left"), lambda: [self.step(field(node, "right"))])
        left, right = self.step(field(node, "left")), self.step(field(node, "right"))
        if symbol not in ("=~", "!~"):
            return partial(steps.both if symbol in ("&&", "and") else steps.either, left, right)
        found = self._located(node, partial(steps.search, left, right))
        return found if symbol == "=~" else partial(steps.negation, found)

    def _on_unary(self, node: "Node") -> Step:
        symbol, operand = text_of(field(node, "operator")), field(node, "operand")
        if symbol in ("!", "not"):
            return partial(steps.negation, self.step(operand))
        if symbol != "defined?":
            return self._sending(node, f"{symbol}@", operand, [])
        if not (found := re.fullmatch(r"\(?\s*@(\w+)\s*\)?", text_of(operand))):
            raise NeedsRuby
        # With a space before the bracket, `defined? (@a) && @b` asks about the whole expression.
        if text_of(node).removeprefix("defined?")[:1].isspace() and _is_operand(node):
            raise NeedsRuby
        return partial(steps.defined, found[1])

    def _on_next(self, node: "Node") -> Step:
        if parts_of(node) or len(self._scopes) == 1:
            raise NeedsRuby
        return steps.leave_block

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
            given = [self.step(argument) for argument in arguments]
            if receiver is None:
                return self._bare_call(node, name, given)
            return self._located(node, steps.scope_method(name, given))
        safe = text_of(field(node, "operator")) == "&."
        return self._sending(node, name, receiver, lambda: [self.step(argument) for argument in arguments], block, safe)

    def _bare_call(self, node: "Node", name: str, arguments: list[Step]) -> Step:
        if len(arguments) != 1:
            raise NeedsRuby
        (argument,) = arguments
        if name == TEXT:
            return partial(steps.write_text, self._texts[int(text_of(field(node, "arguments"))[1:-1])])
        if name == PRINT:
            return self._located(node, partial(steps.write_value, argument))
        if name not in _OF_ONE_ARGUMENT:
            raise NeedsRuby
        return partial(_OF_ONE_ARGUMENT[name], argument)

    def _sending(
        self,
        node: "Node",
        name: str,
        receiver: "Node | None",
        arguments: list[Step] | Callable[[], list[Step]],
        block: "Node | None" = None,
        safe: bool = False,
    ) -> Step:
        target, written = self.step(receiver), text_of(receiver)[:_SHOWN_RECEIVER]
        given = arguments() if callable(arguments) else arguments
        if not any(
            len(each.kinds) == len(given) + 1 and each.takes_block is bool(block) for each in METHODS.get(name, ())
        ):
            raise NeedsRuby
        step = partial(steps.method, written, name, target, given, self._block(block) if block else None, safe)
        return self._located(field(node, "method") or node, step)

    def _block(self, node: "Node") -> Step:
        if node.type == "block_argument":
            if not (found := re.fullmatch(r"&:(\w+\??)", text_of(node))) or found[1] not in METHODS:
                raise NeedsRuby
            return partial(steps.method_as_block, found[1])
        self._scopes.append({})
        parameters = field(node, "parameters")
        single = len(parts_of(parameters)) == 1 and not re.search(r",\s*\|$", text_of(parameters))
        bind = self._setter(parts_of(parameters)[0] if single else parameters, new=True) if parameters else None
        body = self.step(field(node, "body"))
        return partial(steps.block, bind, single, dict.fromkeys(self._scopes.pop().values()), body)


def _is_operand(node: "Node") -> bool:
    """Of anything that binds more tightly than `defined?`."""
    outer = node.parent
    while outer is not None and outer.type == "unary":
        outer = outer.parent
    if outer is None or outer.type not in ("binary", "conditional", "call", "element_reference"):
        return False
    return text_of(field(outer, "operator")) not in ("and", "or")
