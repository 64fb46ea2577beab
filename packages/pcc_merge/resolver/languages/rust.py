"""Rust."""

import tree_sitter_rust

from pcc_merge.resolver import import_layout
from pcc_merge.resolver.language import (
    ARGUMENTS,
    ELEMENTS,
    ENTRIES,
    MEMBERS,
    STATEMENTS,
    Branch,
    Language,
    Names,
)
from pcc_merge.resolver.syntax import Node

SCOPES = {"function_item", "struct_item", "enum_item", "union_item", "trait_item", "mod_item"}
NAMED = {
    *SCOPES,
    *("function_signature_item", "const_item", "static_item", "type_item", "associated_type"),
    *("macro_definition", "field_declaration", "enum_variant", "field_pattern"),
}


def names(node: Node) -> Names:
    match node.type:
        case kind if kind in NAMED:
            return tuple(name for name in node.texts("name") if name != b"_")
        case "impl_item":
            return (b"impl " + b" for ".join(node.texts("trait") + node.texts("type")),)
        case "field_initializer":
            return node.texts("field")
        case "shorthand_field_initializer":
            return (node.text,)
        case "match_arm":
            return node.texts("pattern")
        case "use_declaration":
            return tuple(name for part in node.fields("argument") for name in _imported(part))
    return _imported(node) if node.parent and node.parent.type == "use_list" else ()


def _imported(node: Node) -> Names:
    match node.type:
        case "use_list":
            return tuple(name for part in node.parts for name in _imported(part))
        case "scoped_use_list":
            module = b"".join(node.texts("path")).rpartition(b":")[2]
            return tuple(module if name == b"self" else name for name in _imported(node.parts[-1]))
        case "use_wildcard":
            return ()
    found = node.texts("alias") or node.texts("name") or (node.text,)
    return tuple(name for name in found if name != b"_")


def is_import(node: Node) -> bool:
    declares_file = node.type == "mod_item" and not node.field("body")
    return declares_file or node.type in ("use_declaration", "extern_crate_declaration")


def is_numbered(node: Node) -> bool:
    """Say whether NODE is a variant with no number of its own, in an enum whose numbers count."""
    if node.type != "enum_variant" or node.field("value") or not node.parent:
        return False
    owner = node.parent.raw.parent
    note = owner and owner.prev_sibling
    while note and note.type in ("attribute_item", "line_comment"):
        if node.source.text.startswith(b"#[repr(", note.start_byte):
            return True
        note = note.prev_sibling
    return any(variant.field("value") for variant in node.parent.parts)


def is_word_set(node: Node) -> bool:
    lists = (b"derive(", b"allow(", b"warn(", b"deny(")
    in_attribute = node.parent and node.parent.type == "attribute"
    return (
        bool(in_attribute and node.parent and node.parent.text.startswith(lists))
        and node.type == "token_tree"
    )


LANGUAGE = Language(
    grammar=tree_sitter_rust.language,
    lists={
        **dict.fromkeys(("source_file", "declaration_list", "match_block"), MEMBERS),
        **dict.fromkeys(("field_declaration_list", "field_initializer_list"), ENTRIES),
        **dict.fromkeys(("enum_variant_list", "use_list"), ENTRIES),
        "array_expression": ELEMENTS,
        "function_modifiers": MEMBERS,
        **dict.fromkeys(("arguments", "parameters", "tuple_expression"), ARGUMENTS),
        "block": STATEMENTS,
    },
    names=names,
    atoms={"string_literal", "raw_string_literal"},
    scopes={*SCOPES, "impl_item"},
    is_import=is_import,
    is_prefix=lambda node: node.type == "attribute_item",
    has_rows=lambda node: node.type == "token_tree" and node.text.startswith((b"[\n", b"[\r\n")),
    joinable={"mod_item", "impl_item"},
    jumps={"return_expression", "break_expression", "continue_expression"},
    assignments={
        "let_declaration": "pattern",
        "assignment_expression": "left",
        "compound_assignment_expr": "left",
    },
    branches={"match_arm": Branch.PATTERN},
    is_numbered=is_numbered,
    is_word_set=is_word_set,
    rewraps=import_layout.rustfmt,
)
