"""What the resolver must be told about a language."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pcc_merge.resolver.syntax import Node

Names = tuple[bytes, ...]


class Order(Enum):
    """What a place in a list means, and so whether both sides may add at the same one."""

    FREE = auto()  # members, keys, imports: a set, to which both may add
    SEQUENCE = auto()  # elements: each side's addition stays whole, repeats included
    STEPS = auto()  # statements: both may add what does not depend on the other's
    POSITIONS = auto()  # arguments: both may add only what is passed by name
    ROWS = auto()  # tuples: elements if each has its own line, and otherwise positions


class Branch(Enum):
    """What selects a branch, of which the first that applies is taken."""

    CONDITION = auto()  # `elif n > 10`
    PATTERN = auto()  # an arm of `match`, in which a name matches anything
    VALUE = auto()  # a `case` that compares with a value
    LABEL = auto()  # the same, where a case runs on into the next unless it jumps
    GLOB = auto()  # a pattern of the shell


class Listing(NamedTuple):
    """A node whose children are any number of like items."""

    order: Order
    separator: bytes = b""  # needed between two items
    opens_at: str = ""  # the token that ends the node's heading, if it has one
    closes_at: str = ""  # the type of the node that follows the last item, if it is not a bracket


MEMBERS = Listing(Order.FREE)
ENTRIES = Listing(Order.FREE, b",")
ELEMENTS = Listing(Order.SEQUENCE, b",")
STATEMENTS = Listing(Order.STEPS)
ARGUMENTS = Listing(Order.POSITIONS, b",")


class Language(NamedTuple):
    """The collections hold node types of the language's tree-sitter grammar."""

    grammar: Callable[[], object]
    lists: Mapping[str, Listing]
    # The names that an item of a list defines. No two items may define the same.
    names: Callable[[Node], Names]
    # Literals, which are never merged inside.
    atoms: Collection[str]
    # Functions, classes and the like: a conflict is reported under their names.
    scopes: Collection[str] = ()
    is_import: Callable[[Node], bool] = lambda node: False
    # Nodes that belong to the item after them, as attributes do.
    is_prefix: Callable[[Node], bool] = lambda node: False
    # Literals that are documentation, and merge line by line as comments do.
    is_prose: Callable[[Node], bool] = lambda node: False
    # Lists that the grammar leaves as loose tokens, to be merged by lines that end in commas.
    has_rows: Callable[[Node], bool] = lambda node: False
    # What an item is, if a list has room for only one such and it defines no name.
    role: Callable[[Node], bytes | None] = lambda node: None
    # Whether the first item has to stand before the second, though they were added apart.
    precedes: Callable[[Node, Node], bool] = lambda first, second: False
    # Items whose place means nothing, in a list where that of others does.
    is_placeless: Callable[[Node], bool] = lambda node: False
    # Items that are joined into one when both sides add the same name.
    joinable: Collection[str] = ()
    # Statements after which nothing runs.
    jumps: Collection[str] = ()
    # Nodes that write a variable, each with the field that names it.
    assignments: Mapping[str, str] = {}
    # Left-nested nodes, such as `A | B | C`, to be read as one list.
    flattened: Collection[str] = ()
    # Nodes with no closing token, into which the grammar puts the next item's comments.
    open_ended: Collection[str] = ()
    # Patterns that keep a file from being merged by its syntax, each with the reason to give.
    hazards: Mapping[bytes, str] = {}
    # Keys and values, as against code.
    is_data: bool = False
    # The language's own parser, where Python has one: it is stricter than tree-sitter.
    accepts: Callable[[bytes], bool] | None = None
    # The items that are branches of a condition or a switch.
    branches: Mapping[str, Branch] = {}
    # Items that get their value from their place, as in an enum.
    is_numbered: Callable[[Node], bool] = lambda node: False
    # Bracketed names with commas between them that the grammar leaves as loose tokens.
    is_word_set: Callable[[Node], bool] = lambda node: False
    # Items that change the meaning of all that follow, as Ruby's `private` does.
    opens_section: Callable[[Node], bool] = lambda node: False
    # Whether the later of two items overrides the earlier, though their names differ.
    order_matters: Callable[[Node, Node], bool] = lambda one, other: False
    # Items that a list may have several of under one name.
    repeatable: Collection[str] = ()
    # Whether assigning to a name makes it a variable of the whole function.
    function_scoped: bool = False
    # Lays out the imports of a result anew, given our text and theirs.
    rewraps: Callable[[bytes, Sequence[bytes]], bytes] = lambda content, sides: content
    # A pattern for lines that are valid although the grammar fails on them, as with macros.
    beyond_grammar: bytes | None = None
