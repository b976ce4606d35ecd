"""Builds syntax nodes as the parser reduces. Each method is a rule of grammar.lark, and takes its children."""

import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

from lark import Transformer, v_args

from bunraku_catalog.values import identity, to_key
from bunraku_compiler.errors import CompileError, Position, Source
from bunraku_compiler.syntax import calls, checks, precedence
from bunraku_compiler.syntax import definitions as d
from bunraku_compiler.syntax import expressions as e
from bunraku_compiler.syntax import resources as r
from bunraku_compiler.syntax import statements as s
from bunraku_compiler.syntax.checks import check_value
from bunraku_compiler.syntax.expressions import Expression
from bunraku_compiler.syntax.lexer import Token
from bunraku_compiler.values.basic import DEFAULT
from bunraku_compiler.values.regexp import Regexp
from bunraku_compiler.values.text import brief

Part: TypeAlias = precedence.Chain | Expression
Expressions: TypeAlias = tuple[Expression, ...]
Operations: TypeAlias = tuple[r.AttributeOperation, ...]
Parameters: TypeAlias = tuple[d.Parameter, ...]

# These may be called without parentheses.
_STATEMENT_CALLS = frozenset(
    "break contain debug err fail import include info next notice realize require return tag warning".split()
)
_VARIABLE = re.compile(r"(?:::)?(?:[a-z]\w*::)*[a-z_]\w*")


class _Pair(NamedTuple):
    key: Expression
    value: Expression


def _is_type(expression: Expression) -> bool:
    if isinstance(expression, e.Access):
        return isinstance(expression.target, e.TypeName)
    return isinstance(expression, e.TypeName | e.ConstantType)


def _spelling(opening: str, parts: Iterable[Expression]) -> str | None:
    """Equal for equal constants wherever they stand, and None if a part is not constant."""
    words = []
    for part in parts:
        match part:
            case e.ArrayLiteral():
                word = _spelling("[", part.items)
            case e.HashLiteral():
                word = _spelling("{", (each for entry in part.entries for each in entry))
            case e.Literal():
                word = repr(part.value)
            case e.TypeName():
                word = f"<{part.name}>"  # or a type named None would be spelled as undef is
            case _:
                word = part.spelling if isinstance(part, e.ConstantType) else None
        if word is None:
            return None
        words.append(word)
    return sys.intern(f"{opening}{','.join(words)}]")


def _access(target: Expression, keys: Expressions) -> Expression:
    if len(keys) == 1 and isinstance(target, e.Variable):
        return e.VariableAccess(target.position, target, keys)
    if len(keys) == 1 and isinstance(target, e.VariableAccess):
        return e.VariableAccess(target.position, target.variable, target.keys + keys)
    access = e.Access(target.position, target, keys)
    spelling = _spelling(f"{target.name}[", keys) if isinstance(target, e.TypeName) else None
    return e.ConstantType(target.position, access, spelling) if spelling else access


def _call(
    kind: type[calls.FunctionCall], position: Position, name: str, arguments: Expressions, block: d.Lambda | None
) -> Expression:
    if name in ("dig", "get") and arguments and isinstance(arguments[0], e.Variable):
        return calls.Navigation(position, name, arguments[1:], block, arguments[0])
    return kind(position, name, arguments, block)


def _choices(kind: type[s.Case], position: Position, subject: Expression, options: Sequence[_Pair]) -> s.Case:
    defaults = [each for each in options if isinstance(each.key, e.Literal) and each.key.value is DEFAULT]
    if len(defaults) > 1:
        raise CompileError("There is already a default option", defaults[1].key.position)
    others = tuple((each.key, each.value) for each in options if each not in defaults)
    return kind(position, check_value(subject), others, defaults[0].value if defaults else None)


def _nested(block: s.Block) -> list[d.Definition]:
    found = []
    for statement in block.statements:
        if isinstance(statement, d.Definition):
            found += [statement, *(_nested(statement.body) if isinstance(statement, d.ClassDefinition) else ())]
    return found


@v_args(inline=True)
class Builder(Transformer[Any, Any]):
    """Turns the parser's reductions into syntax nodes."""

    def begin(self, source: Source) -> None:
        self._source = source
        self._findings: list[d.Finding] = []

    def manifest(self, statements: Expressions | None) -> d.Program:
        body = s.Block((self._source, 0), statements or ())
        return d.Program(self._source, body, tuple(_nested(body)), tuple(self._findings))

    def template(self, pipes: tuple[Token, Parameters] | None, statements: Expressions | None) -> d.Program:
        body = checks.check_no_definitions(s.Block((self._source, 0), statements or ()))
        checks.check_named_parameters(checks.check_distinct(pipes[1] if pipes else ()))
        return d.Program(self._source, body, (), tuple(self._findings), pipes[1] if pipes else None)

    def sequence(self, *items: object) -> tuple[object, ...]:
        return items

    def group(self, *items: Expression) -> list[Expression]:
        return list(items)

    def statements(self, *items: Expression | list[Expression]) -> Expressions:
        joined: list[Expression] = []
        for item in items:
            last = joined[-1] if joined else None
            if isinstance(last, e.Name) and last.value in _STATEMENT_CALLS:
                arguments = tuple(item) if isinstance(item, list) else (item,)
                joined[-1] = calls.FunctionCall(last.position, last.value, arguments, None)
            elif isinstance(item, list):
                hint = f" '{last.value}' needs parentheses around its arguments." if isinstance(last, e.Name) else ""
                raise CompileError(f"Syntax error at the comma before this.{hint}", item[1].position)
            else:
                joined.append(item)
        checks.check_effects(joined[:-1])
        return tuple(joined)

    def block(self, brace: Token, statements: Expressions | None) -> s.Block:
        return s.Block(brace.position, statements or ())

    def assign(self, target: Expression, operator: Token, value: Expression) -> Expression:
        checks.check_assignable(target)
        assert isinstance(target, e.Variable | e.ArrayLiteral)
        if operator.value == "=":
            return s.Assignment(operator.position, target, check_value(value))
        message = f"The operator '{operator.value}' is no longer supported"
        if operator.value == "-=" or not isinstance(target, e.Variable):
            raise CompileError(f"{message}. Assign to a new variable", operator.position)
        message += ". Assign to a new variable, or turn on the setting allow_append"
        self._findings.append(d.Finding("append", message, operator.position))
        return s.Append(operator.position, target, check_value(value))

    def relate(self, left: Expression, arrow: Token, right: Expression) -> Expression:
        return r.Relationship(arrow.position, arrow.value, left, right)

    def virtual(self, mark: Token, declaration: Expression) -> Expression:
        if isinstance(declaration, e.Refused):
            return declaration
        if not isinstance(declaration, r.Declaration):
            raise CompileError(f"{mark.value} can stand only before the declaration of a resource", mark.position)
        declaration.form = mark.value
        return declaration

    def declaration(self, kind: Expression, _brace: Token, bodies: tuple[r.Body, ...]) -> Expression:
        if not (isinstance(kind, e.Name) or _is_type(kind)):
            return e.Refused(kind.position, "A resource's type must be a name, or Resource[$name]")
        return r.Declaration(kind.position, kind, bodies)

    def class_declaration(self, keyword: Token, _brace: Token, bodies: tuple[r.Body, ...]) -> Expression:
        return r.Declaration(keyword.position, e.Name(keyword.position, "class"), bodies)

    def untitled(self, target: Expression, brace: Token, operations: Operations) -> Expression:
        if isinstance(target, e.Name) and target.value in _STATEMENT_CALLS:
            entries = tuple((e.Literal(each.position, each.name), each.value) for each in operations)
            return calls.FunctionCall(target.position, target.value, (e.HashLiteral(brace.position, entries),), None)
        if isinstance(target, e.Name):
            message = f"This {target.value} has no title. To set defaults, write {target.value.title()} {{ ... }}"
            raise CompileError(message, target.position)
        inner = target.expression if isinstance(target, e.ConstantType) else target
        generic = (
            isinstance(inner, e.Access) and getattr(inner.target, "name", "") == "Resource" and len(inner.keys) == 1
        )
        if isinstance(target, e.TypeName) or generic:
            return r.Defaults(target.position, target, self._without_appends(operations))
        if isinstance(inner, e.Access | e.VariableAccess):
            return r.Override(target.position, target, operations)
        raise CompileError("Syntax error at '{': what is before it is not a resource type or reference", brace.position)

    def _without_appends(self, operations: Operations) -> Operations:
        for operation in operations:
            if operation.append:
                raise CompileError("+> is possible only in an override or a collector", operation.position)
        return operations

    def body(self, title: Expression, operations: Operations) -> r.Body:
        return r.Body(title, self._without_appends(operations))

    def attribute(self, name: Token, arrow: Token, value: Expression) -> r.AttributeOperation:
        if name.type == "LITERAL" and name.value is not None:
            raise CompileError(f"Syntax error at {brief(name.value)}: an attribute's name has no quotes", name.position)
        return r.AttributeOperation(name.position, name.value or "undef", check_value(value), arrow.type == "PARROW")

    def overrides(self, _brace: Token, operations: Operations) -> Operations:
        return operations

    def expression(self, chain: Part) -> Expression:
        return precedence.finish(chain)

    def infix(self, left: Part, operator: Token, right: Part) -> Part:
        return precedence.infix(left, operator, right)

    def prefix(self, operator: Token, operand: Part) -> Part:
        return precedence.prefix(operator, operand)

    def access(self, chain: Part, _bracket: Token, keys: Expressions) -> Part:
        return precedence.postfix(chain, lambda target: _access(target, keys))

    def call(self, chain: Part, paren: Token, arguments: Expressions | None, block: d.Lambda | None) -> Part:
        def apply(callee: Expression) -> Expression:
            if isinstance(callee, e.Name):
                return _call(calls.FunctionCall, callee.position, callee.value, arguments or (), block)
            if _is_type(callee):
                return calls.FunctionCall(callee.position, "new", (callee, *(arguments or ())), block)
            raise CompileError("Syntax error at '(': only a function or a type can be called", paren.position)

        return precedence.postfix(chain, apply)

    def method_call(self, chain: Part, name: Token, arguments: Expressions | None, block: d.Lambda | None) -> Part:
        rest = arguments or ()
        return precedence.postfix(
            chain, lambda first: _call(calls.MethodCall, name.position, name.value, (first, *rest), block)
        )

    def parenthesized(self, _paren: Token, arguments: Expressions | None) -> Expressions | None:
        return arguments

    def collector(
        self, chain: Part, start: Token, query: Expression | None, end: Token, block: Operations | None
    ) -> Part:
        def apply(kind: Expression) -> Expression:
            message = "Only a resource type, such as User, can be collected"
            if not isinstance(kind, e.TypeName):
                raise CompileError(message, kind.position)
            if kind.name.lower() == "class":
                return e.Refused(kind.position, message)
            return r.Collection(kind.position, kind, start.value == "<<|", query, block or ())

        if len(start.value) != len(end.value):
            raise CompileError(f"Syntax error at '{end.value}', which does not close {start.value}", end.position)
        if query:
            checks.check_query(query)
        return precedence.postfix(chain, apply)

    def selector(self, chain: Part, _question: Token, *options: _Pair) -> Part:
        return precedence.postfix(chain, lambda subject: _choices(s.Selector, subject.position, subject, options), True)

    def pair(self, key: Expression, _arrow: Token, value: Expression) -> _Pair:
        return _Pair(check_value(key), check_value(value))

    choice = pair

    def arguments(self, *items: Expression | _Pair) -> Expressions:
        """Pairs next to each other make one hash."""
        groups: list[Expression | list[_Pair]] = []
        for item in items:
            if isinstance(item, _Pair) and groups and isinstance(groups[-1], list):
                groups[-1].append(item)
            else:
                groups.append([item] if isinstance(item, _Pair) else item)
        return tuple(self._hash(each[0].key.position, each) if isinstance(each, list) else each for each in groups)

    def hash(self, brace: Token, *pairs: _Pair) -> Expression:
        return self._hash(brace.position, pairs)

    def _hash(self, position: Position, pairs: Sequence[_Pair]) -> Expression:
        seen = set()
        for key in (pair.key for pair in pairs if isinstance(pair.key, e.Literal)):
            if identity(key.value) in seen:
                self._findings.append(
                    d.Finding("duplicate_key", f"The key {brief(key.value)} is given twice", key.position)
                )
            seen.add(identity(key.value))
        literals = [(k, v) for k, v in pairs if isinstance(k, e.Literal) and isinstance(v, e.Literal)]
        if len(literals) == len(pairs):
            return e.collection_literal(position, {to_key(key.value): value.value for key, value in literals})
        return e.HashLiteral(position, tuple((key, value) for key, value in pairs))

    def array(self, bracket: Token, items: Expressions | None) -> Expression:
        values = [item.value for item in map(check_value, items or ()) if isinstance(item, e.Literal)]
        if items and len(values) < len(items):
            return e.ArrayLiteral(bracket.position, items)
        return e.collection_literal(bracket.position, values)

    def variable(self, token: Token) -> Expression:
        name = token.value
        if re.fullmatch(r"0|[1-9][0-9]{0,8}", name):
            return e.MatchVariable(token.position, int(name))
        if not _VARIABLE.fullmatch(name):
            raise CompileError(f"${name} is not a valid variable: its name must start in lower case", token.position)
        return (e.QualifiedVariable if "::" in name else e.Variable)(token.position, name)

    def name(self, token: Token) -> Expression:
        return e.Name(token.position, token.value)

    def type_name(self, token: Token) -> Expression:
        return e.TypeName(token.position, token.value.removeprefix("::"))

    def default(self, token: Token) -> Expression:
        return e.Literal(token.position, DEFAULT)

    def reserved(self, token: Token) -> Expression:
        raise CompileError(f"'{token.value}' is a reserved word. Put it in quotes", token.position)

    def literal(self, token: Token) -> Expression:
        if isinstance(token.value, Regexp):
            try:
                token.value.search("")
            except CompileError as error:
                raise error.at(token.position) from None
        return e.Literal(token.position, token.value)

    def heredoc(self, header: Token, text: Expression) -> Expression:
        return e.CheckedText(text.position, text, header.value) if header.value else text

    def interpolation(self, quote: Token, *items: Token | Expression) -> Expression:
        parts = (
            item if isinstance(item, Expression) else item.value if item.type == "TEXT" else self.variable(item)
            for item in items
        )
        return e.Interpolation(quote.position, tuple(filter(None, parts)))

    def parentheses(self, _paren: Token, inner: Expression) -> Expression:
        return inner

    def if_(self, keyword: Token, *parts: Any) -> Expression:
        *branches, otherwise = parts
        for block in [*(body for _, body in branches), *filter(None, [otherwise])]:
            checks.check_no_definitions(block)
        return s.If(keyword.position, tuple(branches), otherwise)

    def unless(self, keyword: Token, branch: tuple[Expression, s.Block], otherwise: s.Block | None) -> Expression:
        negated: Expression = self.if_(keyword, (e.Not(keyword.position, branch[0]), branch[1]), otherwise)
        return negated

    def case(self, keyword: Token, subject: Expression, _brace: Token, *options: list[_Pair]) -> Expression:
        return _choices(s.Case, keyword.position, subject, [each for option in options for each in option])

    def option(self, *parts: Any) -> list[_Pair]:
        return [_Pair(pattern, checks.check_no_definitions(parts[-1])) for pattern in parts[:-1]]

    def text_tag(self, token: Token) -> Expression:
        return s.Render(token.position, e.Literal(token.position, token.value))

    def render(self, tag: Token, value: Expression) -> Expression:
        return s.Render(tag.position, value)

    def render_block(self, tag: Token, brace: Token, statements: Expressions) -> Expression:
        return s.Render(tag.position, s.Block(brace.position, statements))

    def closure(self, pipes: tuple[Token, Parameters], returns: Expression | None, body: s.Block) -> d.Lambda:
        checks.check_no_definitions(body)
        if refused := checks.check_positional_parameters(pipes[1]):
            body = s.Block(body.position, (refused,))
        return d.Lambda(pipes[0].position, pipes[1], returns, body)

    def pipes(self, opening: Token, parameters: Parameters | None, _closing: Token) -> tuple[Token, Parameters]:
        return opening, parameters or ()

    def signature(self, *parts: Any) -> Parameters:
        return checks.check_distinct(parts[-1] or ())

    def parameters(self, *parameters: d.Parameter) -> Parameters:
        return parameters

    def parameter(
        self, kind: Expression | None, star: Token | None, name: Token, sign: Token | None, default: Expression | None
    ) -> d.Parameter:
        if not re.fullmatch(r"[a-z_]\w*", name.value) or (sign and sign.value != "="):
            raise CompileError(f"${name.value} is not a valid parameter", name.position)
        return d.Parameter(name.position, name.value, kind, default, star is not None)

    def returns(self, _arrow: Token, kind: Expression) -> Expression:
        return kind

    def type(self, name: Token, _bracket: Token | None, keys: Expressions | None) -> Expression:
        base: Expression = self.type_name(name)
        return _access(base, keys) if keys else base

    def _definition(
        self, name: Token, parameters: Parameters | None, body: s.Block
    ) -> tuple[str, dict[str, d.Parameter], s.Block]:
        checks.check_named_parameters(parameters or (), reserved=("name", "title"))
        checks.check_effects(body.statements[-1:])
        named = checks.check_definition_name(name.value.removeprefix("::"), name.position)
        return named.lower(), {parameter.name: parameter for parameter in parameters or ()}, body

    def class_definition(
        self, keyword: Token, name: Token, parameters: Parameters | None, parent: Token | None, body: s.Block
    ) -> Expression:
        definition = self._definition(name, parameters, checks.check_no_definitions(body, inside_class=True))
        for inner in _nested(body):
            inner.name = f"{definition[0]}::{inner.name}"
        return d.ClassDefinition(
            keyword.position, *definition, parent=parent.value.lower().lstrip(":") if parent else None
        )

    def define(self, keyword: Token, name: Token, parameters: Parameters | None, body: s.Block) -> Expression:
        return d.DefineDefinition(
            keyword.position, *self._definition(name, parameters, checks.check_no_definitions(body))
        )

    def function(
        self, keyword: Token, name: Token, parameters: Parameters | None, returns: Expression | None, body: s.Block
    ) -> Expression:
        named = checks.check_definition_name(name.value, name.position)
        return d.FunctionDefinition(keyword.position, named, self.closure((keyword, parameters or ()), returns, body))

    def node(self, keyword: Token, hosts: tuple[Token, ...], parent: Token | None, body: s.Block) -> Expression:
        if parent:
            raise CompileError("A node cannot inherit from another. Put what they share in a class", parent.position)
        for host in hosts:
            if not isinstance(host.value, Regexp) and not (
                type(host.value) is str and re.fullmatch(r"[-\w.]*", host.value)
            ):
                raise CompileError(
                    f"{brief(host.value)} is not a node's name: use letters, digits, -, _ and .", host.position
                )
        checks.check_effects(body.statements[-1:])
        names = tuple(host.value.lower() if type(host.value) is str else host.value for host in hosts)
        return d.NodeDefinition(keyword.position, "", {}, checks.check_no_definitions(body), hosts=names)

    def dotted(self, *parts: Token) -> Token:
        source, start = parts[0].position
        written = re.compile(r"[\w.-]+").match(source.text, start)
        return Token("WORD", written and written[0], parts[0].position)

    def alias(self, keyword: Token, name: Token, _sign: Token, kind: Expression, body: Expression | None) -> Expression:
        checks.check_definition_name(name.value.lower(), name.position)
        if body:
            base = e.TypeName(kind.position, "Object")
            if getattr(kind, "name", None) != "Object":
                parent = e.HashLiteral(kind.position, ((e.Literal(kind.position, "parent"), kind),))
                body = e.Operation(kind.position, "+", parent, body)
            kind = e.Access(kind.position, base, (body,))
        return d.AliasDefinition(keyword.position, name.value, kind)

    def object_alias(self, keyword: Token, name: Token, sign: Token, body: Expression) -> Expression:
        definition: Expression = self.alias(keyword, name, sign, e.TypeName(sign.position, "Object"), body)
        return definition
