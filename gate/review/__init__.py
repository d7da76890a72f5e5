"""The independent evaluator: evidence, judge and quotes."""
