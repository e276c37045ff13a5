"""`memloft connect` and `hook`, for the coding agents besides DSH."""

import sys

import click

from memloft import messages
from memloft.doors.cli.output import print_json, say, warn
from memloft.doors.cli.root import chosen_home, json_option, open_loft
from memloft.hosts.agents.names import AGENTS

DEADLINE_SECONDS = 5.0
_OUTCOMES = {
    "connected": "Connected {title} to the store in {home}. It takes effect when {title} next starts.",
    "unchanged": "{title} is already connected to the store in {home}.",
    "removed": "Disconnected {title}. Your memories are kept.",
    "absent": "{title} is not connected.",
}


@click.command()
@click.argument("agent", type=click.Choice(list(AGENTS), case_sensitive=False))
@click.option("--dry-run", is_flag=True, help="Show the change, and write nothing.")
@click.option("--remove", is_flag=True, help="Take memloft out of the agent's configuration.")
@json_option
def connect(agent: str, dry_run: bool, remove: bool, as_json: bool) -> None:
    """Give Claude Code, Codex or Gemini CLI this memory, through its hooks and MCP.

    The rest of the agent's configuration is kept. Run it again after moving memloft or the store.

    \b
    Example:
      memloft connect claude --dry-run
      memloft connect claude
    """
    from memloft.hosts.agents.connecting import Connector
    from memloft.store.home import Home

    home = Home.locate(chosen_home())
    connector = Connector(AGENTS[agent], home)
    if not (dry_run or remove):
        open_loft()  # here the user sees that a key was made, or that the store does not open
    change = connector.remove(dry_run=dry_run) if remove else connector.connect(dry_run=dry_run)
    if as_json:
        return print_json(change)
    if dry_run and change.diffs:
        say("\n".join(change.diffs.values()))
        say("Nothing was written.")
    else:
        for path in change.diffs:
            say(f"Changed {path}")
        say(_OUTCOMES[change.outcome].format(title=AGENTS[agent].title, home=home.folder))
    for remark in change.remarks:
        warn(remark)
    return None


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1, metavar=f"{{{'|'.join(AGENTS)}}}")
@click.option(
    "--deadline",
    metavar="SECONDS",
    type=click.FloatRange(0, 3600),
    default=DEADLINE_SECONDS,
    envvar="MEMLOFT_HOOK_DEADLINE",
    show_default=True,
    show_envvar=True,
    help="The longest that the agent is kept waiting.",
)
@click.option("--key-file", metavar="FILE", help="In place of $MEMLOFT_KEY_FILE.")
def hook(words: tuple[str, ...], deadline: float, key_file: str | None) -> None:
    """Answer one of an agent's hook events, read from stdin. `memloft connect` registers this.

    It always exits with 0, and leaves a failure for `memloft doctor`.

    \b
    Example:
      echo '{"hook_event_name": "SessionStart", "session_id": "try"}' | memloft hook claude
    """
    from memloft.doors.hooks.deadline import NoAnswerError, ask_worker

    agent = words[0].lower() if words else ""
    if agent not in AGENTS or words[1:]:
        problem = messages.say("agents.bad_arguments", words=" ".join(words), agents=list(AGENTS))
        return _leave_for_doctor(agent if agent in AGENTS else "unknown", problem)
    if sys.stdin.isatty():
        return warn("An agent runs this command, with an event on stdin. See `memloft connect --help`.")
    try:
        output, problem = ask_worker(agent, chosen_home(), key_file, deadline)
    except (NoAnswerError, OSError) as error:
        return _leave_for_doctor(agent, messages.message_of(error))
    if problem:
        warn(f"memloft: {problem}")
    return click.echo(output, nl=bool(output))


def _leave_for_doctor(agent: str, problem: str) -> None:
    from memloft.hosts.agents import failures
    from memloft.store.home import Home

    failures.record(Home.locate(chosen_home()), agent, failures.RUN, problem)
    warn(f"memloft: {problem}")
