"""Kotlin, with Gradle's build scripts."""

import re

import tree_sitter_kotlin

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

SCOPES = {"class_declaration", "object_declaration", "function_declaration"}
# `implementation("group:name:1.0")` or `testImplementation(libs.name)`, without the version.
DEPENDENCY = re.compile(
    rb"""(?:\w*(?:[iI]mplementation|[aA]pi|Only)|kapt|ksp|id|alias)\((?:"[^:"]*(?::[^:"]*)?|.*)"""
)


def names(node: Node) -> Names:
    match node.type:
        case "function_declaration":
            # Overloads differ in the type that they extend, and in those of their parameters.
            [parameters] = node.of_type("function_value_parameters")
            receiver = [
                part.text + b"."
                for part in node.of_type("user_type")
                if part.start < parameters.start
            ]
            types = [part.parts[-1].text for part in parameters.of_type("parameter")]
            return (b"%s(%s)" % (b"".join([*receiver, *node.texts("name")]), b", ".join(types)),)
        case "class_declaration" | "object_declaration":
            return node.texts("name")
        case "property_declaration":
            receiver = [part.text + b"." for part in node.of_type("user_type")]
            return tuple(
                b"".join([*receiver, part.parts[0].text])
                for part in node.of_type("variable_declaration")
            )
        case "import":
            return (node.text,) if node.of_type("*") else tuple(re.findall(rb"\w+", node.text)[-1:])
        case "enum_entry" | "type_alias":
            return tuple(part.text for part in node.of_type("identifier")[:1])
        case "value_argument" if node.of_type("="):
            return (node.parts[0].text,)
        case "when_entry":
            return tuple(b"when " + text for text in node.texts("condition"))
        case "call_expression" if found := DEPENDENCY.match(node.text):
            return (found[0],)
    return ()


LANGUAGE = Language(
    grammar=tree_sitter_kotlin.language,
    lists={
        **dict.fromkeys(("source_file", "block", "lambda_literal"), STATEMENTS),
        **dict.fromkeys(("class_body", "modifiers"), MEMBERS),
        **dict.fromkeys(
            ("value_arguments", "function_value_parameters", "class_parameters"), ARGUMENTS
        ),
        "delegation_specifiers": ENTRIES,
        "enum_class_body": Listing(Order.FREE, b",", closes_at=";"),
        "when_expression": Listing(Order.FREE, opens_at="{"),
    },
    names=names,
    atoms={"string_literal", "multiline_string_literal", "qualified_identifier"},
    scopes=SCOPES,
    is_import=lambda node: node.type == "import",
    jumps={"return_expression", "throw_expression"},
    assignments={"assignment": "left", "variable_declaration": "name"},
    branches={"when_entry": Branch.VALUE},
)
