"""The encrypted file: key, connections, migrations and settings."""
