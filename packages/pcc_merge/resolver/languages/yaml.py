"""YAML."""

import tree_sitter_yaml

from pcc_merge.resolver.language import ELEMENTS, ENTRIES, MEMBERS, Language, Listing, Names, Order
from pcc_merge.resolver.syntax import Node

# At about 250 levels, two to a column, the scanner overruns a buffer and the process dies.
_DEEP_INDENT = rb"(?:^|[\r\n])(?:\xef\xbb\xbf)?(?:[ \t]|[-?:][ \t]){100}"


def names(node: Node) -> Names:
    return tuple(key.strip(b"'\"") for key in node.texts("key"))


LANGUAGE = Language(
    grammar=tree_sitter_yaml.language,
    lists={
        "block_mapping": MEMBERS,
        "block_sequence": Listing(Order.SEQUENCE),
        "flow_mapping": ENTRIES,
        "flow_sequence": ELEMENTS,
    },
    names=names,
    is_data=True,
    hazards={
        _DEEP_INDENT: "The file is indented too deeply to parse.",
        rb"\s[|>]\d?\+": "Blank lines after a `|+` block are part of its value, and could move.",
    },
    atoms={"plain_scalar", "single_quote_scalar", "double_quote_scalar", "block_scalar"},
    scopes={"block_mapping_pair"},
    joinable={"block_mapping_pair", "flow_pair"},
    open_ended={
        "block_mapping_pair",
        "block_sequence_item",
        "block_mapping",
        "block_node",
        "block_sequence",
    },
)
