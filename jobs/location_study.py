"""Link prediction with no locations, inferred ones and true ones."""

import sys

from sparklink.cli.main import main

if __name__ == "__main__":
    main(["location-study", *sys.argv[1:]])
