"""Python."""

import warnings

import tree_sitter_python

from pcc_merge.resolver.language import (
    ARGUMENTS,
    ENTRIES,
    STATEMENTS,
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
            return (b"case " + node.parts[0].text,) if not node.field("guard") else ()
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
        **dict.fromkeys(("list", "set", "dictionary"), ENTRIES),
        **dict.fromkeys(("argument_list", "parameters"), ARGUMENTS),
        "tuple": Listing(Order.ROWS, b","),
        **dict.fromkeys(IMPORTS, IMPORTED),
    },
    names=names,
    atoms={"string", "dotted_name", "relative_import"},
    scopes={"function_definition", "class_definition"},
    is_import=lambda node: node.type in IMPORTS,
    is_prose=is_docstring,
    jumps={"return_statement", "raise_statement", "break_statement", "continue_statement"},
    assignments={"assignment": "left", "augmented_assignment": "left"},
    accepts=compiles,
)
