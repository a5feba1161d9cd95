"""The public verbs, one for each command."""
