"""The right-hand side of a model formula, such as `log(x) + wp + wp:log(x)`: parsed, never evaluated."""

import re
from typing import NamedTuple

from smallwood.errors import InputError

FUNCTIONS = ("log", "sqrt", "scaled")
"""`scaled(x)` puts x through the same transformation as the target."""
MAX_TERMS = 256
MAX_DEPTH = 16

_TOKEN = re.compile(r"""`[^`]+`|"[^"]+"|'[^']+'|[\w.]+|\S""")


class Factor(NamedTuple):
    """A covariate, as it stands or under a function such as `log`."""

    column: str
    function: str = ""

    def __str__(self) -> str:
        return f"{self.function}({self.column})" if self.function else self.column


Term = tuple[Factor, ...]
"""A product of factors. The empty one is the intercept."""
Formula = tuple[Term, ...]


def main_effects(columns: list[str], function: str = "") -> Formula:
    """An intercept and each of `columns`, whatever characters their names hold."""
    return ((), *((Factor(column, function),) for column in columns))


def columns_of(formula: Formula) -> list[str]:
    """The covariates that it uses, each once."""
    return list(dict.fromkeys(factor.column for term in formula for factor in term))


def formula_text(formula: Formula) -> str:
    """For people to read, and to paste into a config."""

    def text(factor: Factor) -> str:
        plain = factor.column.isidentifier()
        return str(factor if plain else factor._replace(column=f"`{factor.column}`"))

    return " + ".join([str(int(() in formula)), *(":".join(map(text, term)) for term in formula if term)])


def parse_formula(text: str) -> Formula:
    """`a:b` is a product and `a*b` is `a + b + a:b`. `0 +` or `- 1` removes the intercept."""
    parser = _Parser(text)
    terms = parser.sum([()], depth=0)
    if parser.tokens:
        raise parser.error(f"`{parser.tokens[0]}` is not expected here")
    return tuple(sorted(terms, key=len))


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = _TOKEN.findall(text)

    def error(self, cause: str) -> InputError:
        return InputError(
            f"The formula {self.text!r} can't be read: {cause}. Write its right-hand side only, "
            f"with covariates, + - : * and the functions {', '.join(FUNCTIONS)}. "
            "Put quotes around a name with other characters."
        )

    def accept(self, token: str) -> bool:
        found = self.tokens[:1] == [token]
        if found:
            self.tokens.pop(0)
        return found

    def distinct(self, terms: list[Term]) -> list[Term]:
        first: dict[frozenset[Factor], Term] = {}
        for term in terms:
            first.setdefault(frozenset(term), tuple(dict.fromkeys(term)))
        if len(first) > MAX_TERMS:
            raise self.error(f"it has more than {MAX_TERMS} terms")
        return list(first.values())

    def sum(self, terms: list[Term], depth: int) -> list[Term]:
        subtract = self.accept("-")
        while True:
            if self.accept("0"):
                terms = [term for term in terms if term]
            elif subtract:
                removed = [set(term) for term in self.crossing(depth)]
                terms = [term for term in terms if set(term) not in removed]
            else:
                terms = self.distinct(terms + self.crossing(depth))
            subtract = self.accept("-")
            if not subtract and not self.accept("+"):
                return terms

    def crossing(self, depth: int) -> list[Term]:
        terms = self.product(depth)
        while self.accept("*"):
            others = self.product(depth)
            terms = self.distinct(terms + others + [left + right for left in terms for right in others])
        return terms

    def product(self, depth: int) -> list[Term]:
        terms = self.operand(depth)
        while self.accept(":"):
            others = self.operand(depth)
            terms = self.distinct([left + right for left in terms for right in others])
        return terms

    def operand(self, depth: int) -> list[Term]:
        if self.accept("1"):
            return [()]
        if self.accept("("):
            if depth == MAX_DEPTH:
                raise self.error("its brackets are nested too deeply")
            terms = self.sum([], depth + 1)
        else:
            name = self.name()
            if not self.accept("("):
                return [(Factor(name),)]
            if name not in FUNCTIONS:
                raise self.error(f"`{name}` is not a known function")
            terms = [(Factor(self.name(), name),)]
        if not self.accept(")"):
            raise self.error("a closing bracket is expected")
        return terms

    def name(self) -> str:
        if not self.tokens:
            raise self.error("it ends where a covariate is expected")
        token = self.tokens.pop(0)
        if len(token) > 2 and token[0] in "`\"'":
            return token[1:-1]
        if not re.fullmatch(r"[\w.]+", token):
            raise self.error(f"`{token}` stands where a covariate is expected")
        return token
