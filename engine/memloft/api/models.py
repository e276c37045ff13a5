"""`Memloft.model`: which embedding model every process uses."""

import builtins
from pathlib import Path

from msgspec import Struct

from memloft.embeddings import models
from memloft.messages import notice, say
from memloft.progress import Progress
from memloft.runtime.engine import Engine


class InstalledModel(Struct, frozen=True, rename="camel"):
    name: str
    runtime: str
    bytes: int
    in_use: bool


class Models:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def use(self, name: str, *, progress: Progress | None = None) -> str:
        """Fetch the model if need be, and turn it on. Vectors follow by `sync` or in the background.

        `progress` hears of each file's bytes, in place of the bars on stderr, and can cancel by raising.
        """
        config = self._engine.config
        model = models.install(name, self._engine.store.home.models, progress)
        if progress:
            progress(say("embeddings.turning_on"), 0, 0)
        config.set("model", model.name)
        config.unset("modelPath")
        config.unset("embedding.enabled")
        self._engine.model.forget_failure()
        if path := self._engine.settings.model_path:
            notice(say("api.keeps_model_path", path=path))
        return model.name

    def off(self) -> None:
        """Back to the built-in embedder. The model's files stay, and its vectors do for 30 days."""
        self._engine.config.unset("model")
        self._engine.config.unset("modelPath")
        if name := self._engine.settings.wanted_model:
            notice(say("api.keeps_model", name=name))

    def list(self) -> builtins.list[InstalledModel]:
        wanted, folder = self._engine.settings.wanted_model, self._engine.store.home.models
        found = models.installed(folder)
        if (
            wanted.lower().endswith(".gguf")
            and Path(wanted).is_file()
            and wanted not in (m.name for m in found)
        ):
            found.append(models.find(wanted, folder))
        return [
            InstalledModel(model.name, model.runtime, model.size, model.name == wanted) for model in found
        ]
