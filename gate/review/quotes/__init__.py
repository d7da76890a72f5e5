"""Holding the quotes in a judge's answer against the code."""
