"""C."""

import re

import tree_sitter_c

from pcc_merge.resolver.language import (
    ARGUMENTS,
    ENTRIES,
    MEMBERS,
    STATEMENTS,
    Branch,
    Language,
    Listing,
    Names,
    Order,
)
from pcc_merge.resolver.syntax import Node

TYPES = {"struct_specifier", "union_specifier", "enum_specifier", "class_specifier"}
DECLARATIONS = {"declaration", "field_declaration", "type_definition", "function_definition"}


def names(node: Node, *, overloads: bool = False) -> Names:
    match node.type:
        case "preproc_include":
            return node.texts("path")
        case "preproc_def" | "preproc_function_def" | "enumerator":
            return node.texts("name")
        case kind if kind in TYPES and node.field("body"):
            return tuple(b"type " + name for name in node.texts("name"))
        case kind if kind in DECLARATIONS:
            found = [_declared(part, overloads) for part in node.fields("declarator")]
            is_prototype = kind == "declaration" and b"(" in node.text.partition(b"=")[0]
            return tuple(b"declared " * is_prototype + name for name in found)
        case "initializer_pair":
            return (b"".join(node.texts("designator")),)
        case "case_statement":
            return (b" ".join([node.children[0].text, *node.texts("value")]),)
    return ()


def _declared(node: Node, overloads: bool) -> bytes:
    """Return the name inside a declarator. With OVERLOADS, a function's has its parameters."""
    signature = b""
    while node.type.endswith("declarator") and node.parts:
        if overloads and node.type == "function_declarator":
            types = [
                re.sub(rb"(?<=[\s*&])\w+\s*(=.*)?$", b"", part.text)
                for group in node.fields("parameters")
                for part in group.parts
            ]
            signature = b"(%s)" % b",".join(b"".join(text.split()) for text in types)
            signature += b"".join(part.text for part in node.of_type("type_qualifier"))
        node = node.field("declarator") or node.parts[-1]
    return node.text + signature


LANGUAGE = Language(
    grammar=tree_sitter_c.language,
    lists={
        **dict.fromkeys(
            ("translation_unit", "declaration_list", "field_declaration_list"), MEMBERS
        ),
        # These hold statements when they are in a function.
        **dict.fromkeys(("preproc_if", "preproc_else"), STATEMENTS),
        "preproc_ifdef": Listing(Order.STEPS, opens_at="identifier", closes_at="preproc_else"),
        "compound_statement": STATEMENTS,
        "case_statement": Listing(Order.STEPS, opens_at=":"),
        "enumerator_list": ENTRIES,
        "initializer_list": Listing(Order.ROWS, b","),
        **dict.fromkeys(("argument_list", "parameter_list"), ARGUMENTS),
    },
    names=names,
    atoms={"string_literal", "char_literal", "raw_string_literal", "preproc_arg"},
    scopes={"function_definition", *TYPES},
    is_import=lambda node: node.type == "preproc_include",
    is_prefix=lambda node: node.type == "case_statement" and node.text.endswith(b":"),
    jumps={"return_statement", "break_statement", "continue_statement", "goto_statement"},
    assignments={"assignment_expression": "left", "init_declarator": "declarator"},
    branches={"case_statement": Branch.LABEL},
    is_numbered=lambda node: node.type == "enumerator" and not node.field("value"),
    # A macro, or a statement that a conditional cuts in two.
    beyond_grammar=rb"\b_*[A-Z][A-Z\d_]{2,}\b|(?m:^\s*#\s*(?:if|el|endif))|// namespace",
)
