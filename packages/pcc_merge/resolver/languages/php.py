"""PHP."""

import tree_sitter_php

from pcc_merge.resolver.language import (
    ARGUMENTS,
    ELEMENTS,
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

SCOPES = {
    "function_definition",
    "method_declaration",
    *(f"{kind}_declaration" for kind in ("class", "interface", "trait", "enum")),
}


def names(node: Node) -> Names:
    match node.type:
        case kind if kind in SCOPES or kind in ("enum_case", "property_element", "argument"):
            return node.texts("name")
        case "const_element":
            return (node.parts[0].text,)
        case "const_declaration" | "property_declaration":
            parts = node.of_type("const_element", "property_element")
            return tuple(name for part in parts for name in part.names)
        case "namespace_use_clause":
            return node.texts("alias") or (node.text.rpartition(b"\\")[2],)
        case "namespace_use_declaration" | "namespace_use_group":
            parts = node.of_type("namespace_use_clause", "namespace_use_group")
            return tuple(name for part in parts for name in part.names)
        case "use_declaration":
            return tuple(b"use " + part.text for part in node.of_type("name", "qualified_name"))
        case "array_element_initializer" if node.of_type("=>"):
            return (node.parts[0].text.strip(b"'\""),)
        case "case_statement":
            return (b"case " + node.parts[0].text,)
        case "match_conditional_expression":
            return tuple(part.text for part in node.parts[0].parts)
    return ()


LANGUAGE = Language(
    grammar=tree_sitter_php.language_php,
    lists={
        **dict.fromkeys(("program", "compound_statement"), STATEMENTS),
        **dict.fromkeys(
            ("declaration_list", "enum_declaration_list", "switch_block", "attribute_list"), MEMBERS
        ),
        **dict.fromkeys(
            ("case_statement", "default_statement"), Listing(Order.STEPS, opens_at=":")
        ),
        **dict.fromkeys(("namespace_use_group", "class_interface_clause", "match_block"), ENTRIES),
        **dict.fromkeys(("arguments", "formal_parameters"), ARGUMENTS),
        "array_creation_expression": ELEMENTS,
    },
    names=names,
    atoms={
        "string",
        "encapsed_string",
        "heredoc",
        "nowdoc",
        "text",
        "qualified_name",
        "variable_name",
    },
    scopes=SCOPES,
    is_import=lambda node: node.type == "namespace_use_declaration",
    is_prefix=lambda node: node.type == "case_statement" and node.text.endswith(b":"),
    jumps={"return_statement", "throw_expression", "break_statement", "continue_statement"},
    assignments={"assignment_expression": "left", "augmented_assignment_expression": "left"},
    branches={"case_statement": Branch.LABEL, "match_conditional_expression": Branch.VALUE},
    function_scoped=True,
)
