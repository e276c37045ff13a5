"""The public `Memloft` class and its parts, which put the layers below together."""
