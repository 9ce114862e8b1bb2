"""The odds at a large table, without sampling. Start reading at `_large.py`."""
