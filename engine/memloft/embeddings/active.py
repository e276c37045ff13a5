"""The embedder that this process uses now. A model loads on its own thread, so nothing has to wait for it."""

import threading
import time
from dataclasses import dataclass

from memloft.embeddings import models
from memloft.embeddings.space import QueryVector, VectorSpace, hashed_space, open_space
from memloft.errors import MemloftError, ModelError
from memloft.messages import message_of, notice, say
from memloft.settings.settings import Settings
from memloft.store.database import Store
from memloft.text.times import DAY_SECONDS

RETRY_SECONDS = 30


def options_of(settings: Settings) -> models.Options:
    embedding = settings.embedding
    return models.Options(
        embedding.threads, embedding.context_size, embedding.batch_size, embedding.query_instruction
    )


@dataclass
class ModelState:
    """With neither a space nor a problem, the model is still loading."""

    space: VectorSpace | None = None
    problem: str | None = None
    failed_at: float = 0.0

    def fail(self, error: MemloftError) -> None:
        self.space, self.problem, self.failed_at = None, message_of(error), time.monotonic()
        notice(say("embeddings.keywords_only", cause=error))

    def embed(self, query: str) -> QueryVector | None:
        try:
            return space.query(query) if (space := self.space) else None
        except ModelError as error:
            self.fail(error)
            return None


class ActiveModel:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._guard = threading.Lock()
        self._choice: tuple[str, models.Options] | None = None
        self._state = ModelState()
        self._loader: threading.Thread | None = None
        self._superseded: list[threading.Thread] = []

    def state(self, settings: Settings, wait: float | None = 0.0) -> ModelState:
        """Waits up to `wait` seconds for a model that is loading, or for as long as it takes if None."""
        name, options = choice = settings.wanted_model, options_of(settings)
        with self._guard:
            if choice != self._choice:
                self._choice, self._state = choice, ModelState()
                self._begin(name, options)
            elif self._is_due_again():
                self._begin(name, options)
            state, loader = self._state, self._loader
        if loader and state.space is None and (wait is None or not state.problem):
            loader.join(wait)
        return state

    def forget_failure(self) -> None:
        """The model has just been installed, so there is no need to wait before trying it again."""
        with self._guard:
            if self._state.problem:
                self._choice = None

    @property
    def problem(self) -> str | None:
        return self._state.problem

    def _is_due_again(self) -> bool:
        if self._loader and self._loader.is_alive():
            return False
        if space := self._state.space:  # opening it again marks it as in use
            return time.time() - space.opened_at > DAY_SECONDS
        return time.monotonic() - self._state.failed_at > RETRY_SECONDS

    def _begin(self, name: str, options: models.Options) -> None:
        if self._loader:
            self._superseded = [thread for thread in (*self._superseded, self._loader) if thread.is_alive()]
            self._loader = None
        if not name:
            self._state.space = hashed_space(self._store)
            return
        self._loader = threading.Thread(target=self._load, args=(name, options, self._state), daemon=True)
        self._loader.start()

    def _load(self, name: str, options: models.Options, state: ModelState) -> None:
        try:
            if space := state.space:
                state.space = open_space(self._store, space.name, space.identity, space.embedder)
            else:
                model = models.find(name, self._store.home.models)
                identity = models.identity_with(model, options)
                state.space = open_space(self._store, model.name, identity, models.load(model, options))
            state.problem = None
        except MemloftError as error:
            state.fail(error)
        except Exception as error:  # a runtime's own; unreported, the model would seem to load for ever
            state.fail(ModelError(say("embeddings.cannot_load", name=name, cause=repr(error))))

    def close(self) -> None:
        """A thread that is still inside a runtime would crash the interpreter's exit."""
        for loader in filter(None, (*self._superseded, self._loader)):
            loader.join()
        self._choice, self._state = None, ModelState()
