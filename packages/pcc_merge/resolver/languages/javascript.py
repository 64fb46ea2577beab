"""JavaScript, with JSX."""

import re

import tree_sitter_javascript

from pcc_merge.resolver import import_layout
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

DEFINITIONS = {"function_declaration", "generator_function_declaration", "class_declaration"}
VARIABLES = ("lexical_declaration", "variable_declaration")
TEST = re.compile(rb"(?:test|it|describe|context|suite|bench)(?:$|\.(?!before|after|use|set))")


def names(node: Node) -> Names:
    match node.type:
        case kind if kind in DEFINITIONS:
            return node.texts("name")
        case "method_definition":
            marks = [mark.text for mark in node.of_type("static", "get", "set")]
            return (b" ".join([*marks, *node.texts("name")]),)
        case "field_definition":
            return node.texts("property")
        case "pair" | "pair_pattern":
            return tuple(key.strip(b"'\"") for key in node.texts("key"))
        case "shorthand_property_identifier" | "shorthand_property_identifier_pattern":
            return (node.text,)
        case "jsx_attribute":
            return (node.parts[0].text,)
        case "switch_case" | "switch_default":
            return (b" ".join([node.children[0].text, *node.texts("value")]),)
        case "import_specifier" | "export_specifier":
            return node.texts("alias") or node.texts("name")
        case "import_statement":
            return tuple(name for part in node.of_type("import_clause") for name in _bound(part))
        case "variable_declarator":
            return tuple(name for part in node.fields("name") for name in _bound(part))
        case kind if kind in VARIABLES:
            return tuple(name for part in node.parts for name in part.names)
        case "export_statement":
            return _exported(node)
        case "expression_statement":
            return _stated(node.parts[0])
    return ()


def _bound(node: Node) -> Names:
    if node.type in ("identifier", "shorthand_property_identifier_pattern"):
        return (node.text,)
    if node.type == "import_specifier":
        return node.names
    parts = node.fields("value") or node.fields("left") or node.parts
    return tuple(name for part in parts for name in _bound(part))


def _exported(node: Node) -> Names:
    if declaration := node.field("declaration"):
        return declaration.names + ((b"export default",) if node.of_type("default") else ())
    if node.of_type("default"):
        return (b"export default",)
    listed = [part for clause in node.of_type("export_clause") for part in clause.parts]
    return tuple(b"export " + name for part in listed for name in part.names)


def _stated(expression: Node) -> Names:
    """Name a test by its title, and `exports.name = …` at the top of a file by its target."""
    if expression.type == "assignment_expression" and expression.depth == 2:
        return expression.texts("left")
    function, arguments = expression.field("function"), expression.field("arguments")
    if function and arguments and TEST.match(function.text) and arguments.parts:
        return (function.text.partition(b"(")[0] + b" " + arguments.parts[0].text.strip(b"'\"`"),)
    return ()


def is_import(node: Node) -> bool:
    if node.type in VARIABLES:
        values = [value for part in node.parts for value in part.texts("value")]
        return bool(values) and all(value.startswith(b"require(") for value in values)
    return node.type in ("import_statement", "export_clause") or (
        node.type == "export_statement" and node.field("source") is not None
    )


def is_prefix(node: Node) -> bool:
    """Say whether NODE is a decorator, or a `case` that falls through to the next."""
    return node.type == "decorator" or (node.type == "switch_case" and not node.field("body"))


def _is_spread(node: Node) -> bool:
    return (
        node.type == "spread_element" and node.parent is not None and node.parent.type == "object"
    )


LANGUAGE = Language(
    grammar=tree_sitter_javascript.language,
    lists={
        **dict.fromkeys(("program", "statement_block"), STATEMENTS),
        **dict.fromkeys(("switch_case", "switch_default"), Listing(Order.STEPS, opens_at=":")),
        **dict.fromkeys(("class_body", "switch_body"), MEMBERS),
        **dict.fromkeys(
            ("jsx_opening_element", "jsx_self_closing_element"), Listing(Order.POSITIONS)
        ),
        "jsx_element": Listing(Order.SEQUENCE),
        **dict.fromkeys(("object", "object_pattern"), ENTRIES),
        "array": ELEMENTS,
        **dict.fromkeys(("named_imports", "export_clause", *VARIABLES), ENTRIES),
        **dict.fromkeys(("arguments", "formal_parameters", "array_pattern"), ARGUMENTS),
    },
    names=names,
    atoms={"string", "template_string", "regex"},
    scopes={*DEFINITIONS, "method_definition", "variable_declarator", "expression_statement"},
    is_import=is_import,
    is_prefix=is_prefix,
    jumps={"return_statement", "throw_statement", "break_statement", "continue_statement"},
    assignments={
        "assignment_expression": "left",
        "augmented_assignment_expression": "left",
        "update_expression": "argument",
        "variable_declarator": "name",
    },
    branches={"switch_case": Branch.LABEL},
    order_matters=lambda one, other: _is_spread(one) and _is_spread(other),
    rewraps=import_layout.prettier,
)
