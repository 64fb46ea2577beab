"""Go."""

import tree_sitter_go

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

NAMED = {"function_declaration", "type_spec", "type_alias", "const_spec", "var_spec", "method_elem"}
GROUPS = {"const_declaration", "type_declaration", "var_spec_list", "import_spec_list"}
SWITCHES = ("expression_switch_statement", "type_switch_statement", "select_statement")


def names(node: Node) -> Names:
    match node.type:
        case kind if kind in NAMED:
            return tuple(name for name in node.texts("name") if name not in (b"_", b"init", b","))
        case kind if kind in GROUPS or kind in ("import_declaration", "var_declaration"):
            return tuple(name for part in node.parts for name in part.names)
        case "method_declaration":
            receiver = node.texts("receiver")[0].strip(b"()").partition(b"[")[0].split()[-1:]
            return (b".".join([*receiver, *node.texts("name")]).rpartition(b"*")[2],)
        case "import_spec":
            return (b" ".join(part.text for part in node.parts),)
        case "field_declaration":
            return tuple(name for name in node.texts("name") if name != b"_") or node.texts("type")
        case "keyed_element":
            return node.texts("key")
        case "expression_case":
            return tuple(b"case " + part.text for part in node.parts[0].parts)
        case "type_case":
            return tuple(b"case " + name for name in node.texts("type") if name != b",")
        case "default_case":
            return (b"default",)
        case "expression_statement" if node.text.startswith(b't.Run("'):
            return (b"test " + node.text.split(b'"')[1],)
    return ()


def is_numbered(node: Node) -> bool:
    """Say whether NODE is a constant whose value comes from `iota`."""
    if node.type != "const_spec" or not node.parent or b"iota" not in node.parent.text:
        return False
    return all(b"iota" in value for value in node.texts("value"))


LANGUAGE = Language(
    grammar=tree_sitter_go.language,
    lists={
        **dict.fromkeys(("source_file", "field_declaration_list", "interface_type"), MEMBERS),
        **dict.fromkeys(GROUPS, MEMBERS),
        **dict.fromkeys(SWITCHES, Listing(Order.FREE, opens_at="{")),
        **dict.fromkeys(("argument_list", "parameter_list", "expression_list"), ARGUMENTS),
        "statement_list": STATEMENTS,
        "literal_value": ELEMENTS,
    },
    names=names,
    atoms={"interpreted_string_literal", "raw_string_literal"},
    scopes={"function_declaration", "method_declaration", "type_spec"},
    is_import=lambda node: node.type == "import_declaration",
    jumps={"return_statement", "break_statement", "continue_statement", "goto_statement"},
    assignments={
        "assignment_statement": "left",
        "short_var_declaration": "left",
        "var_spec": "name",
        "const_spec": "name",
    },
    branches={"expression_case": Branch.VALUE},
    is_numbered=is_numbered,
)
