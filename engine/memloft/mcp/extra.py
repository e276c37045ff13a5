"""The optional package that this door needs."""

from importlib import metadata

from packaging.requirements import Requirement

from memloft.embeddings.models.extras import _install_command, shell_line
from memloft.errors import MemloftError


def require_sdk() -> None:
    requirements = map(Requirement, metadata.requires("memloft") or [])
    wanted = next(requirement for requirement in requirements if requirement.name == "mcp")
    present = next(iter(metadata.distributions(name=wanted.name)), None)
    if present is None or not wanted.specifier.contains(present.version, prereleases=True):
        command = _install_command([f"{wanted.name}{wanted.specifier}"])
        raise MemloftError(f"This command needs memloft's mcp extra. Install it with: {shell_line(command)}")
