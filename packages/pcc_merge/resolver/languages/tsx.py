"""TypeScript with JSX, which has a grammar of its own."""

import tree_sitter_typescript

from pcc_merge.resolver.languages import typescript

LANGUAGE = typescript.LANGUAGE._replace(grammar=tree_sitter_typescript.language_tsx)
