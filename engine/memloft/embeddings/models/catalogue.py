"""The models that are on this machine. Nothing here downloads or builds."""

from contextlib import suppress
from pathlib import Path

from memloft.embeddings.models.model import Model, failing_as, use_command
from memloft.errors import ModelError


def find(name: str, models_dir: Path) -> Model:
    from memloft.embeddings.models import gguf_file, names
    from memloft.embeddings.models.manifest import MANIFEST, Manifest

    with failing_as(f"find the model {name[:200]}"):
        # A stored hub name keeps its meaning in a working folder that has a subfolder of that name.
        if not (names.folder_of(name, models_dir) / MANIFEST).exists():
            name = names.canonical(name)
        if names.is_gguf(name):
            return gguf_file.describe(Path(name))
        folder = names.folder_of(name, models_dir.absolute())
        if not (folder / MANIFEST).exists():
            raise ModelError(f"The model {name} is not installed. Run: {use_command(name)}")
    try:
        manifest = Manifest.read(folder)
        manifest.check_sizes(folder)
    except (OSError, ValueError) as error:
        raise damaged(name, error) from error
    return manifest.model(folder)


def installed(models_dir: Path) -> list[Model]:
    """Every finished installation, by name. `find` tells whether one is still whole."""
    from memloft.embeddings.models.manifest import MANIFEST, Manifest

    models = []
    for path in models_dir.absolute().glob(f"*/{MANIFEST}"):
        # A garbled record names no model, and must not hide the others.
        with failing_as(f"read {path}"), suppress(ValueError):
            models.append(Manifest.read(path.parent).model(path.parent))
    return sorted(models, key=lambda model: model.name)


def damaged(name: str, cause: Exception) -> ModelError:
    return ModelError(f"The model {name} is damaged ({cause}). Repair it with: {use_command(name)}")
