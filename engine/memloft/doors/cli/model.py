"""`memloft model`."""

import click

from memloft.doors.cli.output import counted, print_json, say, size_in_words, warn
from memloft.doors.cli.root import home_option, json_option, open_loft


@click.group()
def model() -> None:
    """Search by meaning, with a local embedding model.

    \b
    Example:
      memloft model use multilingual
    """


@model.command()
@click.argument("name")
@home_option
def use(name: str) -> None:
    """Download a model if need be, and turn it on for every process.

    NAME is `multilingual`, a name on the Hugging Face hub, a folder or a .gguf file.

    \b
    Example:
      memloft model use multilingual
    """
    loft = open_loft()
    say(f"Using {loft.model.use(name)}.")
    if waiting := loft.status().model.waiting:
        say(
            f"{counted(waiting, 'text')} to embed. DSH does that in the background; `memloft sync` does it now."
        )


@model.command()
@home_option
def off() -> None:
    """Go back to searching without a model.

    \b
    Example:
      memloft model off
    """
    open_loft().model.off()
    say("No model is in use. Its files are kept, so turning it on again is quick.")


@model.command("list")
@json_option
@home_option
def list_models(as_json: bool) -> None:
    """Show the installed models; * marks the one in use.

    \b
    Example:
      memloft model list
    """
    models = open_loft().model.list()
    if as_json:
        return print_json(models)
    for found in models:
        say(f"{'*' if found.in_use else ' '} {found.name}  ({found.runtime}, {size_in_words(found.bytes)})")
    return None if models else warn("No model is installed. `memloft model use multilingual` fetches one.")


COMMANDS = [model]
