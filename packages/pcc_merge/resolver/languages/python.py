"""Python."""

import re
import warnings

import tree_sitter_python

from pcc_merge.resolver.language import (
    ARGUMENTS,
    ELEMENTS,
    ENTRIES,
    STATEMENTS,
    Branch,
    Language,
    Listing,
    Names,
    Order,
)
from pcc_merge.resolver.syntax import Node

IMPORTS = ("import_statement", "import_from_statement", "future_import_statement")
IMPORTED = Listing(Order.FREE, b",", opens_at="import")


def names(node: Node) -> Names:
    match node.type:
        case "function_definition" | "class_definition" | "keyword_argument":
            return node.texts("name")
        case "decorated_definition":
            return node.parts[-1].names
        case "pair":
            return tuple(key.replace(b"'", b'"') for key in node.texts("key"))
        case "case_clause":
            return (b"case " + node.parts[0].text,) if not node.field("guard") else (node.text,)
        case "aliased_import":
            return node.texts("alias")
        case "dotted_name" if node.parent and node in node.parent.fields("name"):
            return (node.text,)
        case "expression_statement" if node.parts[0].type == "assignment" and not _is_local(node):
            return node.parts[0].texts("left")
        case kind if kind in IMPORTS:
            return tuple(name for part in node.fields("name") for name in part.names)
    return ()


def _is_local(node: Node) -> bool:
    owner = node.parent and node.parent.parent
    return owner is not None and owner.type != "class_definition"


def is_docstring(node: Node) -> bool:
    alone = node.parent is not None and node.parent.type == "expression_statement"
    return alone and node.type == "string" and node.text.endswith((b'"""', b"'''"))


def role(node: Node) -> bytes | None:
    if node.type == "elif_clause" or _is_main_block(node):
        return b" ".join([node.children[0].text, *node.texts("condition")]).replace(b"'", b'"')
    return b"a docstring" if any(map(is_docstring, node.parts[:1])) else None


def precedes(first: Node, second: Node) -> bool:
    """Say whether FIRST must come first: the main block is last, as are fields with defaults."""
    return _is_main_block(second) or (_has_default(first), _has_default(second)) == (False, True)


def _is_main_block(node: Node) -> bool:
    return node.text.startswith(b"if __name__ ==")


def _has_default(node: Node) -> bool | None:
    """Say whether a field has a default. Return None for what is no annotated field."""
    is_field = node.type == "expression_statement" and node.names and node.parts[0].field("type")
    return bool(node.parts[0].field("right")) if is_field else None


def is_placeless(node: Node) -> bool:
    """Say whether NODE is a keyword-only parameter, or a value of a `Literal`."""
    owner = node.parent
    if owner and owner.type == "parameters":
        earlier = (part.text for part in owner.parts if part.start < node.start)
        return any(text.startswith(b"*") for text in earlier)
    if owner and owner.type == "type_parameter":
        owner = owner.parent
    return owner is not None and owner.text.partition(b"[")[0].endswith(b"Literal")


def is_numbered(node: Node) -> bool:
    """Say whether NODE is a member of an enum that `auto()` gives a number."""
    owner = node.parent and node.parent.parent
    if not owner or not node.text.endswith((b"= auto()", b"= enum.auto()")):
        return False
    return not re.search(rb"StrEnum|\bstr\b", b"".join(owner.texts("superclasses")))


def compiles(text: bytes) -> bool:
    with warnings.catch_warnings(action="ignore"):
        try:
            compile(text, "<merge>", "exec", dont_inherit=True)
        except (SyntaxError, ValueError, MemoryError):
            return False
    return True


LANGUAGE = Language(
    grammar=tree_sitter_python.language,
    lists={
        **dict.fromkeys(("module", "block"), STATEMENTS),
        **dict.fromkeys(("set", "dictionary"), ENTRIES),
        "list": ELEMENTS,
        **dict.fromkeys(("argument_list", "parameters", "type_parameter"), ARGUMENTS),
        "subscript": Listing(Order.POSITIONS, b",", opens_at="["),
        "if_statement": Listing(Order.FREE, opens_at="block", closes_at="else_clause"),
        "tuple": Listing(Order.ROWS, b","),
        **dict.fromkeys(IMPORTS, IMPORTED),
    },
    names=names,
    atoms={"string", "dotted_name", "relative_import"},
    scopes={"function_definition", "class_definition"},
    is_import=lambda node: node.type in IMPORTS,
    is_prose=is_docstring,
    role=role,
    precedes=precedes,
    is_placeless=is_placeless,
    jumps={"return_statement", "raise_statement", "break_statement", "continue_statement"},
    assignments={"assignment": "left", "augmented_assignment": "left"},
    accepts=compiles,
    branches={"elif_clause": Branch.CONDITION, "case_clause": Branch.PATTERN},
    is_numbered=is_numbered,
    function_scoped=True,
)
