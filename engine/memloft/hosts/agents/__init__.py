"""The other coding agents: what each calls things, and registering memloft in its configuration."""
