"""The DSH host from outside: its profiles, and the plugin in them."""
