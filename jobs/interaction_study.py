"""What communities, forecasters and feature groups add to a forecast."""

import sys

from sparklink.cli.main import main

if __name__ == "__main__":
    main(["interaction-study", *sys.argv[1:]])
