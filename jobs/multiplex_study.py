"""NLFLP against single-layer scores, with each layer as the target."""

import sys

from sparklink.cli.main import main

if __name__ == "__main__":
    main(["multiplex-study", *sys.argv[1:]])
