"""Swift."""

import re

import tree_sitter_swift

from pcc_merge.resolver.language import (
    ARGUMENTS,
    ELEMENTS,
    MEMBERS,
    STATEMENTS,
    Branch,
    Language,
    Listing,
    Names,
    Order,
)
from pcc_merge.resolver.syntax import Node

FUNCTIONS = {"function_declaration", "protocol_function_declaration", "init_declaration"}
TYPES = {"class_declaration", "protocol_declaration", "typealias_declaration"}


def names(node: Node) -> Names:
    match node.type:
        case kind if kind in FUNCTIONS:
            # Overloads differ in the labels and types of their parameters.
            name = node.texts("name")[:1] if kind != "init_declaration" else (b"init",)
            parameters = b", ".join(part.text for part in node.of_type("parameter"))
            return (b"%s(%s)" % (b"".join(name), parameters),)
        case kind if kind in TYPES and not node.of_type("extension"):
            return node.texts("name")[:1]
        case "property_declaration" | "protocol_property_declaration" | "enum_entry":
            return node.texts("name")
        case "value_argument":
            return node.texts("name")
        case "import_declaration":
            return (node.parts[-1].text,)
        case "switch_entry":
            return tuple(b"case " + part.text for part in node.of_type("switch_pattern"))
    return ()


def is_numbered(node: Node) -> bool:
    """Say whether NODE is a case with no value of its own, in an enum of integers."""
    owner = node.parent and node.parent.parent
    if node.type != "enum_entry" or node.field("raw_value") or not owner:
        return False
    return any(
        re.fullmatch(rb"U?Int\d*", part.text) for part in owner.of_type("inheritance_specifier")
    )


LANGUAGE = Language(
    grammar=tree_sitter_swift.language,
    lists={
        **dict.fromkeys(
            ("class_body", "enum_class_body", "protocol_body", "modifiers", "source_file"), MEMBERS
        ),
        "statements": STATEMENTS,
        "array_literal": ELEMENTS,
        "value_arguments": ARGUMENTS,
        "switch_statement": Listing(Order.FREE, opens_at="{"),
    },
    names=names,
    atoms={"line_string_literal", "multi_line_string_literal", "raw_string_literal"},
    scopes=FUNCTIONS | TYPES,
    is_import=lambda node: node.type == "import_declaration",
    jumps={"control_transfer_statement"},
    assignments={"assignment": "target", "property_declaration": "name"},
    branches={"switch_entry": Branch.PATTERN},
    is_numbered=is_numbered,
    # Swift evaluates the statements of `main.swift` and of a script in order.
    order_matters=lambda one, other: one.depth == 1 and "call_expression" in (one.type, other.type),
)
