"""YAML that leaves codes alone: `01`, `47.10`, `NO` and `2018-03-31` stay the text that was typed."""

import math
import re
from itertools import chain
from typing import Any, ClassVar

import yaml

MAX_CHARACTERS = 2_000_000
"""With all aliases written out. Ten lines of piled-up aliases can stand for more than any memory holds."""


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: ClassVar[dict] = {}  # type: ignore[misc]

    def construct_document(self, node: yaml.Node) -> Any:
        if _length(node, {}) > MAX_CHARACTERS:
            problem = f"with its aliases written out, it is over the limit of {MAX_CHARACTERS:,} characters"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
        return super().construct_document(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise yaml.MarkedYAMLError(problem="a key must be a name", problem_mark=key.start_mark)
            if key.value in seen:
                problem = f"the key `{key.value}` is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(key.value)
        self.flatten_mapping(node)
        return {key.value: self.construct_object(value, deep=True) for key, value in node.value}


def _length(node: yaml.Node, known: dict[int, float]) -> float:
    """The characters that a node stands for. An alias of a node inside itself has no end."""
    if isinstance(node, yaml.ScalarNode):
        return len(node.value) + 1
    if id(node) not in known:
        known[id(node)] = math.inf
        children = chain.from_iterable(node.value) if isinstance(node, yaml.MappingNode) else node.value
        known[id(node)] = 1 + sum(_length(child, known) for child in children)
    return known[id(node)]


def _number(loader: yaml.SafeLoader, node: yaml.ScalarNode) -> int | float | str:
    """A number only if it prints as it was typed. The config's model reads the rest where it needs one."""
    number = float(node.value) if "." in node.value else int(node.value)
    return number if str(number) == node.value else node.value


for _tag, _pattern in {
    "!number": r"-?[0-9]{1,18}(\.[0-9]+)?",
    "tag:yaml.org,2002:bool": "true|false",
    "tag:yaml.org,2002:null": "null|~|",
    "tag:yaml.org,2002:merge": "<<",
}.items():
    _Loader.add_implicit_resolver(_tag, re.compile(rf"(?:{_pattern})\Z"), None)
_Loader.add_constructor("!number", _number)


def parse_yaml(text: bytes | str) -> Any:
    """The value of a YAML document. Raises a `yaml.YAMLError` for a faulty one."""
    try:
        return yaml.load(text, _Loader)
    except RecursionError:
        raise yaml.MarkedYAMLError(problem="it is nested too deeply") from None


def describe(error: yaml.YAMLError) -> str:
    """The fault and its line, in the user's words."""
    if not isinstance(error, yaml.MarkedYAMLError):
        return f"is not YAML text ({str(error).splitlines()[0]}). Save it as UTF-8."
    if error.problem_mark is None:
        return f"{error.problem}."
    mark = error.problem_mark
    line = (mark.buffer or "").split("\n")[mark.line :][:1]
    templated = any(re.search(r"\{\w+\}", text) for text in line)
    hint = " Put a value that holds a {variable} in quotes." if templated else ""
    return f"line {mark.line + 1}: {error.problem}.{hint}"
