"""The way past the public class, which only tests have."""


def engine_of(loft):
    return loft._engine
