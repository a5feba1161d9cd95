"""Five classifiers on DBLP, under a published protocol and a leak-free one."""

import sys

from sparklink.cli.main import main

if __name__ == "__main__":
    main(["dblp-study", *sys.argv[1:]])
