"""Reasons to refuse a claim whose commands all exited 0."""
