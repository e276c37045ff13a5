"""The protocol methods that the panel adds."""
