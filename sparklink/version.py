"""The release number, which must be known even when the package runs from a zip file."""

__version__ = "0.1.0"
