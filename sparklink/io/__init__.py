"""Readers, the graph store and safe output."""
