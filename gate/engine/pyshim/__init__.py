"""Put on the PYTHONPATH of checks. Nothing else may go in this folder."""
