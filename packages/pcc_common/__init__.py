"""What two or more tools need and must not get wrong twice.

Hooks load this package on every call of an agent's tools. Only `cli`, `output`, `git`, `tools`,
`snapshots` and `merged` may import click or subprocess at the top.
"""

__version__ = "0.1.0"
