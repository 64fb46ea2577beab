"""CSS."""

import tree_sitter_css

from pcc_merge.resolver.language import (
    ENTRIES,
    MEMBERS,
    Language,
    Listing,
    Names,
    Order,
)
from pcc_merge.resolver.syntax import Node


def names(node: Node) -> Names:
    match node.type:
        case "declaration":
            return (node.text.partition(b":")[0].strip(),)
        case "import_statement":
            return (node.text,)
        case "rule_set" | "media_statement" | "keyframes_statement" | "supports_statement":
            return (b" ".join(node.text.partition(b"{")[0].split()),)
    return ()


def overrides(one: Node, other: Node) -> bool:
    """Say whether one property is a shorthand for the other, as `margin` is for `margin-top`."""
    if one.type != "declaration" or other.type != "declaration":
        return False
    short, long = sorted((one.names[0], other.names[0]), key=len)
    return not short.startswith(b"--") and long.startswith(short + b"-")


LANGUAGE = Language(
    grammar=tree_sitter_css.language,
    lists={
        **dict.fromkeys(("stylesheet", "block"), Listing(Order.SEQUENCE)),
        "keyframe_block_list": MEMBERS,
        "selectors": ENTRIES,
    },
    names=names,
    is_data=True,
    # The parts of a value depend on each other.
    atoms={"string_value", "declaration"},
    scopes={"rule_set"},
    is_import=lambda node: node.type == "import_statement",
    order_matters=overrides,
    repeatable={"rule_set", "media_statement", "supports_statement"},
)
