"""The panel: its page, and what serves it."""
