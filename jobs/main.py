"""Any sparklink command under spark-submit: `spark-submit jobs/main.py recommend ...`."""

from sparklink.cli.main import main

if __name__ == "__main__":
    main()
