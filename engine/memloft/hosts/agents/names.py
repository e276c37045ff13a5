"""What each agent calls things. Everything that differs between them is in this table."""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from memloft.hosts.agents.gemini_transcript import last_compressed

Step = Literal["start", "prompt", "tool", "stop", "compaction"]


class Hook(NamedTuple):
    step: Step
    matcher: str | None = None


class Agent(NamedTuple):
    name: str
    title: str
    mcp_client: str
    """The name that it gives an MCP server."""
    hooks: Mapping[str, Hook]
    folder_variable: str
    """The environment variable that moves its files."""
    hooks_file: tuple[str, str]
    """Below the user's home, and below the folder in that variable."""
    servers_file: tuple[str, str]
    servers_key: str = "mcpServers"
    turn_field: str = "turn_id"
    reply_field: str = "last_assistant_message"
    added_text: str | None = None
    """A pattern for what it puts into a prompt or a reply without a tag."""
    fits: Callable[[str], bool] | None = None
    """Longer context would be written to a plain file, and the model shown only its start."""
    last_compacted: Callable[[str], str | None] | None = None
    """Reads the time from its transcript, for want of an event."""
    timeout_units_per_second: int = 1
    asks_for_trust: bool = False
    """Whether it skips a hook until the user has reviewed it."""
    uses_powershell: bool = True
    """On Windows."""


_USUAL_HOOKS = {
    "SessionStart": Hook("start"),
    "UserPromptSubmit": Hook("prompt"),
    "PreToolUse": Hook("tool", "mcp__memloft__.*"),
    "Stop": Hook("stop"),
}

_CLAUDE = Agent(
    name="claude",
    title="Claude Code",
    mcp_client="claude-code",
    hooks=_USUAL_HOOKS,
    folder_variable="CLAUDE_CONFIG_DIR",
    hooks_file=(".claude/settings.json", "settings.json"),
    servers_file=(".claude.json", ".claude.json"),
    turn_field="prompt_id",
    fits=lambda text: len(text.encode("utf-16-le")) // 2 <= 9500,  # of 10,000, as JavaScript counts
    uses_powershell=False,
)
_CODEX = Agent(
    name="codex",
    title="Codex",
    mcp_client="codex-mcp-client",
    hooks=_USUAL_HOOKS,
    folder_variable="CODEX_HOME",
    hooks_file=(".codex/hooks.json", "hooks.json"),
    servers_file=(".codex/config.toml", "config.toml"),
    servers_key="mcp_servers",
    fits=lambda text: len(text.encode()) <= 9500,  # of 2,500 tokens, which it reckons at four bytes each
    asks_for_trust=True,
)
_GEMINI = Agent(
    name="gemini",
    title="Gemini CLI",
    mcp_client="gemini-cli-mcp-client",
    hooks={
        # Run with -p, it joins a start's context to the prompt, and then drops that whole message on resuming.
        # So the briefing comes with the first prompt instead.
        "SessionStart": Hook("start", "clear"),
        "BeforeAgent": Hook("prompt"),
        "BeforeTool": Hook("tool", "mcp_memloft_.*"),
        "AfterAgent": Hook("stop"),
        # The automatic one fires before every request, whether or not anything is then compressed.
        "PreCompress": Hook("compaction", "manual"),
    },
    folder_variable="GEMINI_CLI_HOME",
    hooks_file=(".gemini/settings.json", ".gemini/settings.json"),
    servers_file=(".gemini/settings.json", ".gemini/settings.json"),
    turn_field="timestamp",
    reply_field="prompt_response",
    added_text=r"(?s)\n--- Content from referenced files ---\n.*(?:\n--- End of content ---|\Z)"
    r"|^\[no response text\]$",
    last_compacted=last_compressed,
    timeout_units_per_second=1000,
)

AGENTS = {agent.name: agent for agent in (_CLAUDE, _CODEX, _GEMINI)}
