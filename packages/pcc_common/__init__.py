"""What two or more tools need and must not get wrong twice.

Hooks load this package on every call of an agent's tools. Only `cli`, `output`, `git`, `tools`,
`snapshots` and `merged` may import click or subprocess at the top.
"""

import gc

__version__ = "0.1.0"

# Most commands live for a tenth of a second, and make no garbage while they load their modules.
gc.set_threshold(50_000)
