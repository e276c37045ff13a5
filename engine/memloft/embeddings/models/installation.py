"""Installs a model: fetch, build, prove, and only then record it."""

import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from memloft.embeddings.models import gguf_file, onnx_build, sources
from memloft.embeddings.models.loading import ensure_extra, find, load, start
from memloft.embeddings.models.manifest import BUILD_VERSION, Checksum, Manifest, Recipe
from memloft.embeddings.models.model import (
    MULTILINGUAL,
    MULTILINGUAL_ON_HUB,
    Model,
    Options,
    Runtime,
    canonical,
    folder_of,
    is_gguf,
    is_local,
)
from memloft.embeddings.models.recipe import read_recipe
from memloft.errors import ModelError
from memloft.messages import say
from memloft.progress import Progress
from memloft.store.files import move

_DOWNLOADS = "download"


def install_model(name: str, models_dir: Path, progress: Progress | None) -> Model:
    name = canonical(name)
    if is_gguf(name):
        return _use_in_place(Path(name))
    folder = folder_of(name, models_dir.absolute())
    if is_local(name):
        return _install_folder(name, folder)
    with _locked(folder):
        model = _working(name, folder)
        if model and Manifest.read(folder).version == BUILD_VERSION:
            return model
        return _install_from_hub(name, folder, progress)


def _use_in_place(path: Path) -> Model:
    model = gguf_file.describe(path)
    ensure_extra(Runtime.GGUF)
    _prove(model, None)
    return model


def _install_folder(name: str, folder: Path) -> Model:
    source = Path(name)
    if not source.is_dir():
        # The installation is a copy, so it outlives the folder it came from.
        if model := _working(name, folder):
            return model
        raise ValueError(say("embeddings.unknown_source"))
    is_multilingual = onnx_build.holds_multilingual(source)
    weights = sources.choose_weights(sources.local_files(source), always_build=is_multilingual)
    if is_gguf(weights[0]):
        return _use_in_place(source / weights[0])
    ensure_extra(Runtime.ONNX)
    with _locked(folder):
        return _install_onnx(name, folder, source, weights, is_multilingual)


def _install_from_hub(name: str, folder: Path, progress: Progress | None) -> Model:
    ensure_extra(Runtime.ONNX)  # the hub's client comes with it
    hub = sources.HubModel(MULTILINGUAL_ON_HUB if name == MULTILINGUAL else name, progress)
    weights = sources.choose_weights(hub.files, always_build=name == MULTILINGUAL)
    if is_gguf(weights[0]):
        ensure_extra(Runtime.GGUF)
    source = folder / _DOWNLOADS
    hub.download(weights, source)  # finished files stay for the next try if this fails or is killed
    if progress:
        progress(say("embeddings.preparing"), 0, 0)
    try:
        if is_gguf(weights[0]):
            return _install_gguf(name, folder, source / weights[0])
        return _install_onnx(name, folder, source, weights, name == MULTILINGUAL)
    finally:
        shutil.rmtree(source, ignore_errors=True)


def _install_onnx(name: str, folder: Path, source: Path, weights: list[str], is_multilingual: bool) -> Model:
    if weights == [sources.SAFETENSORS]:
        sources.check_buildable(source)
    recipe = read_recipe(source)
    identity = onnx_build.identify(source, weights, recipe, is_multilingual)
    model = _working(name, folder)
    if model and model.identity == identity and Manifest.read(folder).recipe == recipe:
        return model
    with _new_build(folder) as build:
        entry = onnx_build.build(source, weights, is_multilingual, build)
        manifest = Manifest(
            name, identity, Runtime.ONNX, build.name, entry, _sums(build), recipe, BUILD_VERSION
        )
        return _record(manifest, folder)


def _install_gguf(name: str, folder: Path, file: Path) -> Model:
    identity = gguf_file.describe(file).identity
    with _new_build(folder) as build:
        move(file, build / file.name)
        manifest = Manifest(
            name, identity, Runtime.GGUF, build.name, file.name, _sums(build), None, BUILD_VERSION
        )
        return _record(manifest, folder)


def _working(name: str, folder: Path) -> Model | None:
    """The installed model, unless it is missing or damaged and so has to be made again."""
    try:
        model = find(name, folder.parent)
    except ModelError:
        return None
    ensure_extra(model.runtime)
    with suppress(ModelError):
        load(model, Options()).embed_query("ready")
        return model
    return None


def _prove(model: Model, recipe: Recipe | None) -> None:
    first, second = start(model, recipe, Options()).embed_passages(["I like tea. 我喜欢茶。", "Port 8080"])
    if (first == second).all():
        raise ValueError(say("embeddings.same_vector"))


def _sums(build: Path) -> dict[str, Checksum]:
    return {path.name: Checksum.of(path) for path in sorted(build.iterdir())}


def _record(manifest: Manifest, folder: Path) -> Model:
    model = manifest.model(folder)
    _prove(model, manifest.recipe)
    manifest.write(folder)
    return model


@contextmanager
def _new_build(folder: Path) -> Iterator[Path]:
    """An empty folder. Afterwards only the recorded build is left, whatever earlier kills left behind."""
    build = folder / f"build-{secrets.token_hex(4)}"
    build.mkdir(parents=True)
    try:
        yield build
    finally:
        recorded = None
        with suppress(FileNotFoundError, ValueError):
            recorded = Manifest.read(folder).build
        for path in folder.glob("build-*"):
            if path.name != recorded:
                shutil.rmtree(path, ignore_errors=True)  # Windows keeps files that a process has mapped


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder.with_name(f"{folder.name}.lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print("Waiting for another process that is installing this model", file=sys.stderr, flush=True)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
