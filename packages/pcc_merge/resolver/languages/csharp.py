"""C#."""

import tree_sitter_c_sharp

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

TYPES = {
    f"{kind}_declaration"
    for kind in ("class", "struct", "interface", "enum", "record", "namespace", "delegate")
}
METHODS = {"method_declaration", "constructor_declaration", "local_function_statement"}
NAMED = {
    "property_declaration",
    "event_declaration",
    "enum_member_declaration",
    "variable_declarator",
    "argument",
}
VARIABLES = {
    "field_declaration",
    "event_field_declaration",
    "local_declaration_statement",
    "variable_declaration",
}


def names(node: Node) -> Names:
    generic = b"".join(part.text for part in node.of_type("type_parameter_list"))
    match node.type:
        case kind if kind in TYPES or kind in NAMED:
            return tuple(name + generic for name in node.texts("name"))
        case kind if kind in METHODS:
            # Overloads differ in the types of their parameters.
            types = [
                b"".join(part.texts("type"))
                for group in node.fields("parameters")
                for part in group.parts
            ]
            return (b"%s(%s)%s" % (b"".join(node.texts("name")), b", ".join(types), generic),)
        case kind if kind in VARIABLES:
            parts = node.of_type("variable_declaration", "variable_declarator")
            return tuple(name for part in parts for name in part.names)
        case "using_directive":
            return (node.text,)
        case "assignment_expression":
            return node.texts("left")
        case "switch_section":
            return (node.text.partition(b":")[0],)
        case "switch_expression_arm":
            return (node.text.partition(b"=>")[0].strip(),)
    return ()


LANGUAGE = Language(
    grammar=tree_sitter_c_sharp.language,
    lists={
        **dict.fromkeys(("compilation_unit", "block"), STATEMENTS),
        **dict.fromkeys(("declaration_list", "switch_body", "accessor_list"), MEMBERS),
        **dict.fromkeys(("enum_member_declaration_list", "attribute_list"), ENTRIES),
        **dict.fromkeys(("initializer_expression", "collection_expression"), ELEMENTS),
        **dict.fromkeys(("argument_list", "parameter_list"), ARGUMENTS),
        "file_scoped_namespace_declaration": Listing(Order.FREE, opens_at=";"),
        "switch_section": Listing(Order.STEPS, opens_at=":"),
        "switch_expression": Listing(Order.FREE, b",", opens_at="{"),
    },
    names=names,
    atoms={
        "string_literal",
        "verbatim_string_literal",
        "raw_string_literal",
        "interpolated_string_expression",
        "qualified_name",
    },
    scopes=TYPES | METHODS | {"property_declaration"},
    is_import=lambda node: node.type == "using_directive",
    is_prefix=lambda node: node.type == "switch_section" and node.text.endswith(b":"),
    jumps={"return_statement", "throw_statement", "break_statement", "continue_statement"},
    assignments={"assignment_expression": "left", "variable_declarator": "name"},
    branches={"switch_section": Branch.PATTERN, "switch_expression_arm": Branch.PATTERN},
    is_numbered=lambda node: node.type == "enum_member_declaration" and not node.field("value"),
    repeatable={"namespace_declaration"},
    beyond_grammar=rb"(?m)^\s*#(?:if|el|endif)",
    joinable={"namespace_declaration"},
)
