"""`memloft config` and `model`."""

import json
from pathlib import Path

import click

from memloft.doors.cli.output import counted, print_json, say, show, size_in_words, warn
from memloft.doors.cli.root import json_option, open_loft
from memloft.text.printable import printable


@click.group()
def config() -> None:
    """Read and change the stored settings.

    \b
    Example:
      memloft config set recall.limit 2
    """


def _typed(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


@config.command()
@click.argument("key")
@json_option
def get(key: str, as_json: bool) -> None:
    """Print one setting.

    \b
    Example:
      memloft config get recall.mode
    """
    value = open_loft().config.get(key)
    return print_json(value) if as_json else say(value if isinstance(value, str) else _typed(value))


@config.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("key")
@click.argument("value")
def set_value(key: str, value: str) -> None:
    """Store a setting for every process. Lists and maps are JSON.

    \b
    Example:
      memloft config set search.synonyms '[["工位", "desk"]]'
    """
    from memloft.settings.layers import parse_value

    parsed = parse_value(key, value)
    loft = open_loft()
    settings = loft.config
    settings.set(key, parsed)
    say(f"{key} = {_typed(settings.get(key))}")
    if key in ("sessionMap", "modelPath") and value and not Path(settings.get(key)).is_file():
        warn(f"There is no file {settings.get(key)} yet.")
    if key == "model" and loft.status().model.state == "broken":
        warn("That model is not ready. `memloft model use NAME` installs one and turns it on.")
    if key == "chunk.maxChars" and not settings.get("acceptSpecChange"):
        warn("Unchanged notes keep their chunks until `memloft config set acceptSpecChange true`.")


@config.command()
@click.argument("key")
def unset(key: str) -> None:
    """Put a setting back to its default.

    \b
    Example:
      memloft config unset recall.limit
    """
    settings = open_loft().config
    settings.unset(key)
    say(f"{key} = {_typed(settings.get(key))}")


@config.command("list")
@json_option
def list_values(as_json: bool) -> None:
    """Print every setting with its meaning.

    \b
    Example:
      memloft config list
    """
    settings = open_loft().config.list()
    if as_json:
        return print_json(settings)
    for setting in settings:
        remark = f"# {setting.description}" + (" (stored)" if setting.source == "stored" else "")
        show(f"{printable(f'{setting.key} = {_typed(setting.value)}'):<36}  {click.style(remark, dim=True)}")
    return None


@click.group()
def model() -> None:
    """Search by meaning, with a local embedding model.

    \b
    Example:
      memloft model use multilingual
    """


@model.command()
@click.argument("name")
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
            f"{counted(waiting, 'text')} to embed. A connected agent does that in the background; "
            "`memloft sync` does it now."
        )


@model.command()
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
