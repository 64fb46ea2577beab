"""Java."""

import tree_sitter_java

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
    f"{kind}_declaration" for kind in ("class", "interface", "enum", "record", "annotation_type")
}
METHODS = {"method_declaration", "constructor_declaration"}
BODIES = ("class_body", "interface_body", "annotation_type_body", "enum_body_declarations")


def names(node: Node) -> Names:
    match node.type:
        case kind if kind in TYPES:
            return node.texts("name")
        case "enum_constant" | "annotation_type_element_declaration":
            return node.texts("name")
        case kind if kind in METHODS:
            # Overloads differ in the types of their parameters.
            types = [_type_of(part) for group in node.fields("parameters") for part in group.parts]
            return (b"%s(%s)" % (node.texts("name")[0], b", ".join(types)),)
        case "field_declaration" | "constant_declaration" | "local_variable_declaration":
            return tuple(name for part in node.fields("declarator") for name in part.texts("name"))
        case "import_declaration":
            path = node.parts[0].text
            if node.of_type("static", "asterisk"):
                return (path + b".*" * len(node.of_type("asterisk")),)
            return (path.rpartition(b".")[2],)
        case "switch_block_statement_group" | "switch_rule":
            return tuple(label.text for label in node.of_type("switch_label"))
        case "element_value_pair":
            return node.texts("key")
        case "annotation" | "marker_annotation":
            return (node.text,)
    return ()


def _type_of(parameter: Node) -> bytes:
    written = parameter.texts("type") or (parameter.text.rpartition(b" ")[0],)
    return written[0]


def falls_through(node: Node) -> bool:
    return node.type == "switch_block_statement_group" and node.children[-1].type == ":"


LANGUAGE = Language(
    grammar=tree_sitter_java.language,
    lists={
        **dict.fromkeys(("program", "switch_block", "modifiers", *BODIES), MEMBERS),
        **dict.fromkeys(("block", "constructor_body"), STATEMENTS),
        **dict.fromkeys(("array_initializer", "element_value_array_initializer"), ELEMENTS),
        **dict.fromkeys(("argument_list", "annotation_argument_list"), ARGUMENTS),
        "formal_parameters": ARGUMENTS,
        "type_list": ENTRIES,
        "enum_body": Listing(Order.FREE, b",", closes_at="enum_body_declarations"),
        "switch_block_statement_group": Listing(Order.STEPS, opens_at=":"),
    },
    names=names,
    atoms={"string_literal", "scoped_identifier"},
    scopes=TYPES | METHODS,
    is_import=lambda node: node.type == "import_declaration",
    is_prefix=falls_through,
    jumps={"return_statement", "throw_statement", "break_statement", "continue_statement"},
    assignments={"assignment_expression": "left", "variable_declarator": "name"},
    branches={"switch_block_statement_group": Branch.LABEL, "switch_rule": Branch.VALUE},
)
