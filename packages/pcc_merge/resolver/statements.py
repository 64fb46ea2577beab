"""Decide whether statements that both sides added at one place can run in either order."""

import re
from collections.abc import Iterator
from enum import IntEnum

from pcc_merge.resolver.items import WORD, Item
from pcc_merge.resolver.strategies import UnsettledError
from pcc_merge.resolver.syntax import Node

_FUNCTION = re.compile("function|lambda|closure|func_literal|^class")
_CALL = re.compile("call|invocation|creation_expression|new_expression|command_substitution")
_CHANGES_STATE = re.compile("await|yield|update_expression|augmented|compound_assign|receive")
_METHOD = re.compile(rb"(\w+)(?:\.\w+)*(?:\.|->)(\w+)\(")
# Calls whose result, or whose effect on others, depends on what ran before.
_ORDERED = re.compile(
    rb"(?<![a-z])(?i:r?(?:un)?lock|acquire|release|next|pop|shift|push|append|read|recv|take|write"
    rb"|send|begin|commit|rollback|open|close|exec|run|start|stop|save|insert|update|delete|remove"
    rb"|use|chdir|now)(?:[A-Z_]\w*|line|left|ute)?\(|\+\+|<-"
)
# Statements that check or declare something, and are not there for an effect on what follows.
_DECLARATIVE = re.compile(
    rb"(?:self\.|\$this->|XCT|debug_)?(?:[aA]ssert|ASSERT|expect\b|EXPECT_|REQUIRE|CHECK|require\.)"
    rb"|use(?:Layout)?Effect\(|[\w.()]+\.(?:add_argument|add_?[oO]ption)\(\s*['\"]-"
    rb"|[\w.()]+\.(?:[aA]dd_?[cC]ommand|(?:Bool|String|Int|Duration|StringSlice)VarP?)\("
    rb"|.+\.(?:must_|wont_|should\b)"
)


class Effect(IntEnum):
    NONE = 0  # an import, a definition, a constant
    BINDS = 1  # gives a name a value that it works out, or checks one
    ANY = 2


def require_independent(one: list[Item], other: list[Item]) -> bool:
    """Refuse statements whose order may matter. Return whether what is left is a guess."""
    effects = [max(map(effect, run), default=Effect.NONE) for run in (one, other)]
    for run, rest in ((one, other), (other, one)):
        _require_no_shared_variable(run, rest)
    if min(effects) is Effect.NONE:
        return False
    if max(effects) is Effect.ANY:
        raise UnsettledError("Both sides added statements, and their order may matter.")
    calls = [any(_calls(item.core) for item in run if effect(item)) for run in (one, other)]
    for run, has_calls in zip((one, other), calls[::-1], strict=True):
        if has_calls and any(map(_is_shared_state, (t for item in run for t in _written(item)))):
            raise UnsettledError("One side sets what the other side's calls may read.")
    mine, yours = (_methods(run) for run in (one, other))
    for owner in sorted({a for a, name in mine for b, rival in yours if a == b and name != rival}):
        name = owner.decode(errors="replace")
        raise UnsettledError(f"Both sides added statements whose order matters to {name}.")
    return any(calls)


def effect(item: Item) -> Effect:
    node = item.core
    if item.is_import or node.is_comment or node.text == b"pass":
        return Effect.NONE
    if not _assigns(node):
        if item.names or node.language.is_prose(next(iter(node.parts), node)):
            return Effect.NONE
        is_declarative = _DECLARATIVE.match(node.text) and not _is_ordered(node)
        return Effect.BINDS if is_declarative else Effect.ANY
    if _is_ordered(node):
        return Effect.ANY
    reads = sum(part.type.endswith(("identifier", "name")) for part in _evaluated(node)) > 1
    is_local = node.depth > 1 and not node.language.function_scoped
    is_constant = item.names and not _calls(node) and not (reads and is_local)
    return Effect.NONE if is_constant else Effect.BINDS


def _assigns(node: Node, levels: int = 3) -> bool:
    """Say whether NODE is an assignment or a declaration of variables."""
    if node.type in node.language.assignments:
        return True
    is_wrapper = re.search("declaration|^export|^expression_statement", node.type)
    if not levels or not is_wrapper or _FUNCTION.search(node.type) or node.field("body"):
        return False
    return any(_assigns(part, levels - 1) for part in node.parts)


def _evaluated(node: Node) -> Iterator[Node]:
    """Yield NODE and its parts, without the functions that it only defines."""
    yield node
    for part in node.parts:
        if not _FUNCTION.search(part.type) or _CALL.search(part.type):
            yield from _evaluated(part)


def _calls(node: Node) -> bool:
    return any(_CALL.search(part.type) for part in _evaluated(node))


def _is_ordered(node: Node) -> bool:
    for part in _evaluated(node):
        if _CHANGES_STATE.search(part.type):
            return True
        head = part.text.partition(b"{")[0] if part is node or _CALL.search(part.type) else b""
        if _ORDERED.search(head) and not head.startswith(b"use"):
            return True
    return bool(re.match(rb"[^=(]*[-+*/|&^%?]=", node.text))


def _methods(run: list[Item]) -> set[tuple[bytes, bytes]]:
    """Return each object, and the method, that a function's new variables get their values from."""
    local = (item.core for item in run if item.core.depth > 1 and _assigns(item.core))
    return {
        (found[1], found[2])
        for node in local
        for part in _evaluated(node)
        if _CALL.search(part.type) and (found := _METHOD.match(part.text.lstrip(b"$")))
    }


def _is_shared_state(target: bytes) -> bool:
    words = WORD.findall(target.partition(b":")[0])
    return bool(re.search(rb"[.\[>]", target)) and len(words) > 1 and not _is_own(words[0])


def _is_own(word: bytes) -> bool:
    return word in (b"self", b"this", b"$this", b"exports", b"module")


def _require_no_shared_variable(one: list[Item], other: list[Item]) -> None:
    steps, other_steps = ([*filter(_is_step, run)] for run in (one, other))
    if other and any(item.core.type in item.core.language.jumps or _ends(item) for item in steps):
        raise UnsettledError("Both sides added statements, and one would cut the other off.")
    used = {word for item in other_steps for word in item.words}
    for target in (target for item in steps for target in _written(item)):
        if used.issuperset(WORD.findall(target)):
            name = target.decode(errors="replace")
            raise UnsettledError(f"Both sides added statements whose order matters to {name}.")


def _is_step(item: Item) -> bool:
    return not item.is_import and (not item.is_definition or effect(item) > Effect.NONE)


def _ends(item: Item) -> bool:
    return any(part.type in item.core.language.jumps for part in item.core.parts[:1])


def _written(item: Item) -> Iterator[bytes]:
    assignments = item.core.language.assignments
    for node in _evaluated(item.core):
        if node.type in assignments:
            for target in node.fields(assignments[node.type]) or node.parts[:1]:
                yield from (name for name in target.text.split(b",") if name.strip(b" _()"))
