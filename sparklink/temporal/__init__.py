"""Graphs over time: snapshots, communities, forecasts and evolution rules."""
