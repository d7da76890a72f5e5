"""Features, proofs and verdicts as plain data and rules. No I/O."""
