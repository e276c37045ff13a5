"""Folders of Markdown notes, mirrored into the store."""
