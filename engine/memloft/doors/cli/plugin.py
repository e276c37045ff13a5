"""`memloft plugin`."""

import click

from memloft.doors.cli.output import print_json, say, warn
from memloft.doors.cli.root import chosen_home, json_option

_OUTCOMES = {
    "installed": "Installed the plugin in the profile {profile}, to run this engine. Restart DSH to load it.",
    "updated": "Updated the plugin in the profile {profile}, to run this engine. Restart DSH to load it.",
    "unchanged": "The profile {profile} already has this plugin, and it runs this engine.",
    "removed": "Removed the plugin from the profile {profile}. Your memories are kept. Restart DSH.",
    "absent": "The profile {profile} does not have the plugin.",
}


def _complete_profile(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    from memloft.hosts.dsh.profile import Profile

    return [profile.name for profile in Profile.every() if profile.name.startswith(typed)]


_profile_option = click.option(
    "--profile",
    required=True,
    metavar="NAME",
    shell_complete=_complete_profile,
    help="A profile in $DSH_HOME/profiles, such as web, headless or desktop.",
)


@click.group()
def plugin() -> None:
    """Add the plugin to DSH or remove it, without pnpm.

    \b
    Example:
      memloft plugin install --profile web
    """


@plugin.command()
@_profile_option
@json_option
def install(profile: str, as_json: bool) -> None:
    """Copy the plugin into a DSH profile and point it at this engine.

    Nothing is downloaded. Run it again after upgrading or moving memloft.

    \b
    Example:
      memloft plugin install --profile web
    """
    from memloft.hosts.dsh.findings import findings_in
    from memloft.hosts.dsh.install import install_plugin
    from memloft.hosts.dsh.profile import Profile

    change = install_plugin(profile)
    if as_json:
        print_json(change)
    else:
        say(_OUTCOMES[change.outcome].format(profile=profile))
    for problem, next_step in findings_in(Profile.named(profile)):
        warn(f"{problem} {next_step}")
    if home := chosen_home():
        warn(
            f"--home does not reach DSH. To use that store there, set `home: {home}` in the plugin's config."
        )


@plugin.command()
@_profile_option
@json_option
def uninstall(profile: str, as_json: bool) -> None:
    """Take the plugin out of a DSH profile. The store stays.

    \b
    Example:
      memloft plugin uninstall --profile web
    """
    from memloft.hosts.dsh.install import uninstall_plugin

    change = uninstall_plugin(profile)
    if as_json:
        print_json(change)
    else:
        say(_OUTCOMES[change.outcome].format(profile=profile))
