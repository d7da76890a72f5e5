"""The files the gate reads and writes: the list, the config and the ledger."""
