"""`memloft hook`: the door for Claude Code, Codex and Gemini CLI."""
