"""Whole programs written with other tools, each run as `python -m`."""
