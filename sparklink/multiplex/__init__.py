"""Graphs with several layers: how the layers relate, and scores and features across them."""
