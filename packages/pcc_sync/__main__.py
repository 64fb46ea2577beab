"""Move a working tree to another place and back. Only what differs travels."""

import gc
import sys


def main() -> None:
    # A large tree is a great many small objects and no cycles: collecting would only cost time.
    gc.disable()
    from pcc_sync.local import listing

    listing.foresee(sys.argv[1:])
    from pcc_common import cli

    try:
        cli.main(cli.Tool("pcc-sync", "pcc_sync", __doc__))
    finally:
        gc.freeze()  # Or Python would go through them all once more as it exits.


if __name__ == "__main__":
    main()
