"""The GPU peers' half of `peers.py`."""
