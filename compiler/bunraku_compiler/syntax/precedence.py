"""Turns a flat chain of operands and operators into a tree."""

from collections.abc import Callable
from dataclasses import dataclass

from bunraku_compiler.syntax.checks import check_value
from bunraku_compiler.syntax.expressions import Expression, Literal, Logical, Negation, Not, Operation, Splat
from bunraku_compiler.syntax.lexer import Token
from bunraku_compiler.values.basic import is_number

_TIERS = ["or", "and", "?", "< <= > >=", "== !=", "<< >>", "+ -", "* / %", "=~ !~", "in", "prefix"]
_STRENGTH = {operator: tier for tier, operators in enumerate(_TIERS) for operator in operators.split()}


@dataclass(slots=True)
class Chain:
    """Operands whose operators wait to see whether a stronger one follows."""

    operands: list[Expression]
    operators: list[tuple[int, Token]]

    def reduce(self, strength: int) -> None:
        while self.operators and self.operators[-1][0] >= strength:
            tier, token = self.operators.pop()
            right = check_value(self.operands.pop())
            if tier == _STRENGTH["prefix"]:
                self.operands.append(_prefixed(token, right))
            else:
                kind = Logical if token.value in ("and", "or") else Operation
                self.operands.append(kind(token.position, token.value, check_value(self.operands.pop()), right))


def _prefixed(token: Token, operand: Expression) -> Expression:
    if token.value == "-" and isinstance(operand, Literal) and is_number(operand.value):
        return Literal(token.position, -operand.value)
    return {"!": Not, "-": Negation, "*": Splat}[token.value](token.position, operand)


def _chain(part: Chain | Expression) -> Chain:
    return part if isinstance(part, Chain) else Chain([part], [])


def prefix(operator: Token, operand: Chain | Expression) -> Chain:
    chain = _chain(operand)
    chain.operators.insert(0, (_STRENGTH["prefix"], operator))
    return chain


def infix(left: Chain | Expression, operator: Token, right: Chain | Expression) -> Chain:
    chain, rest = _chain(left), _chain(right)
    chain.reduce(_STRENGTH[operator.value])
    chain.operators += [(_STRENGTH[operator.value], operator), *rest.operators]
    chain.operands += rest.operands
    return chain


def postfix(
    part: Chain | Expression, apply: Callable[[Expression], Expression], loose: bool = False
) -> Chain | Expression:
    """Applies to the last operand, or if `loose`, as a selector does, to all back to an `and` or `or`."""
    if not isinstance(part, Chain):
        return apply(part)
    if loose:
        part.reduce(_STRENGTH["?"])
    part.operands[-1] = apply(part.operands[-1])
    return part


def finish(part: Chain | Expression) -> Expression:
    if not isinstance(part, Chain):
        return part
    part.reduce(0)
    return part.operands[0]
