"""The command line: options in, one API call, a summary out."""
