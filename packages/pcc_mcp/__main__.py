"""Offer pcc's tools to an agent over MCP. With no verb, serve on stdin and stdout."""

import sys

from pcc_common import cli


def main() -> None:
    arguments = sys.argv[1:] if cli.called_verb() else [*sys.argv[1:], "serve"]
    cli.main(cli.Tool("pcc-mcp", "pcc_mcp", __doc__), arguments=arguments)


if __name__ == "__main__":
    main()
