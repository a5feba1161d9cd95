"""Scores: their declarations, and ranking by them under the broadcast and join plans."""
