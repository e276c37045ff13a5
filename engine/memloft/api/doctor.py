"""Check everything that a store depends on, and repair what can be derived. The store need not open."""

import os
from collections.abc import Iterator
from contextlib import closing, nullcontext

from memloft.api.notes import Notes
from memloft.backups.files import damaged_stores, list_backups
from memloft.backups.rescue import rebuild_if_nothing_is_lost, rescue
from memloft.backups.scrub import Forgotten
from memloft.backups.verify import backups_held_still
from memloft.errors import ModelError, StoreDamagedError, StoreError, StoreKeyError
from memloft.forgetting.traces import wipe_traces
from memloft.progress import Progress, unreported
from memloft.repair.findings import REPAIR, Checkup, backup_problems, disk_problems, key_file_problems
from memloft.runtime.engine import Engine
from memloft.search.indexes import disagreeing_indexes, rebuild_indexes
from memloft.store.connection import explained_failures
from memloft.store.home import Home
from memloft.store.integrity import store_damage
from memloft.store.key import keyring, read_key, retired_key_files
from memloft.store.opening import NoStoreError, require_store


def run_doctor(
    home: Home, *, repair: bool = False, engine: Engine | None = None, progress: Progress = unreported
) -> Checkup:
    checkup = _examine(home, engine, progress)
    if not repair or not any(finding.next_step.startswith(REPAIR) for finding in checkup.findings):
        return checkup
    repaired = list(_repair(home, {finding.check for finding in checkup.findings}, engine, progress))
    checkup = _examine(home, engine, progress)
    checkup.repaired = repaired
    return checkup


def _examine(home: Home, given: Engine | None, progress: Progress) -> Checkup:
    from memloft.hosts.dsh.install import plugin_findings

    checkup = Checkup()
    try:
        require_store(home)
        with nullcontext(given) if given else closing(Engine(home, {}, progress)) as engine:
            _examine_open_store(checkup, engine)
    except NoStoreError as error:
        problem, _, next_step = str(error).rpartition(" Check ")
        checkup.record("store", [(problem, f"Check {next_step}")])
    except StoreKeyError as error:
        checkup.record("key", [(str(error), "Run `memloft key import` and paste the recovery key.")])
    except StoreDamagedError as error:
        checkup.record("store", [(str(error).partition(" Run `")[0], _way_back(home))])
        with backups_held_still(home):
            checkup.record("backups", backup_problems(home, None, Forgotten()))
    except StoreError as error:
        checkup.record("store", [(str(error), "See to that, then run `memloft doctor` again.")])
    if home.folder.is_dir():
        checkup.record("disk", disk_problems(home))
    checkup.record("plugin", plugin_findings())
    checkup.remarks += [
        f"{folder} holds a damaged store. Delete it when you miss nothing." for folder in damaged_stores(home)
    ]
    checkup.remarks += [
        f"{path} is an old key. Delete it when no store or backup is under it."
        for path in retired_key_files(home)
    ]
    return checkup


def _examine_open_store(checkup: Checkup, engine: Engine) -> None:
    store, home = engine.store, engine.store.home
    with backups_held_still(home):
        checkup.record("key", key_file_problems(home))
        if damage := store_damage(store):
            raise StoreDamagedError(f"{home.database} is damaged: {damage}.")
        checkup.record("store", [])
        with store.read() as db:
            forgotten = Forgotten.known_to(db, sparing=False)
        checkup.record("backups", backup_problems(home, engine.backup_schedule.folder, forgotten))
    with store.read() as db:
        wrong = disagreeing_indexes(db)
    checkup.record("indexes", [(f"The rows do not agree with {name}.", REPAIR) for name in wrong])
    if store.key != read_key(home):
        checkup.remarks.append(
            f"This store still needs an old key: {home.key_file} was rotated or replaced without it."
        )
    if not list_backups(home, engine.backup_schedule.folder):
        checkup.remarks.append("There is no backup yet. `memloft backup` takes one now.")
    checkup.record("folders", _folder_problems(engine, checkup))
    checkup.record("model", _model_problems(engine))


def _way_back(home: Home) -> str:
    if not home.is_writable:
        return "Make the folder and its files writable, then run `memloft doctor` again."
    with explained_failures("read", home.database):
        rescued = rescue(home.database, keyring(home))
    if rescued.is_whole:
        return f"{REPAIR} Every memory and setting can still be read, so nothing will be lost."
    readable = len(rescued.rows.get("memory_items", ()))
    if backups := list_backups(home):
        later = f", and keeps the {readable:,} memories that can still be read" if readable else ""
        return f"Run `memloft restore`. It brings back the latest sound backup (newest: {backups[0].time}){later}."
    if readable:
        return (
            f"There is no backup. `memloft restore` keeps the {readable:,} memories that can still be read."
        )
    return f"There is no backup here. Run `memloft restore FILE`, or move {home.folder} away to start afresh."


def _folder_problems(engine: Engine, checkup: Checkup) -> Iterator[tuple[str, str]]:
    for folder in Notes(engine).list():
        if not os.access(folder.path, os.R_OK | os.X_OK):
            if folder.added:
                yield (
                    f"The notes folder {folder.path} is missing or cannot be read.",
                    "Connect its drive, or take it out with `memloft notes remove`.",
                )
            else:  # a project's folder, which leaves the index by itself
                checkup.remarks.append(f"The notes folder {folder.path} is offline.")
        if folder.skipped:
            checkup.remarks.append(
                f"{len(folder.skipped):,} of the files in {folder.path} are skipped. `memloft notes list` says why."
            )


def _model_problems(engine: Engine) -> Iterator[tuple[str, str]]:
    """It is loaded and run, since its files may be there and still not work."""
    if not (name := engine.settings.wanted_model):
        return
    from memloft.embeddings import models
    from memloft.embeddings.active import options_of

    try:
        model = models.find(name, engine.store.home.models)
        models.load(model, options_of(engine.settings)).embed_query("Is the model working?")
    except ModelError as error:
        yield (
            str(error),
            "Install it again or choose another with `memloft model use`. Keywords work meanwhile.",
        )


def _repair(home: Home, failed: set[str], given: Engine | None, progress: Progress) -> Iterator[str]:
    if "store" in failed:
        with home.lock("backups"):
            aside = rebuild_if_nothing_is_lost(home)
        if aside is None:
            return
        yield f"Made the store again from its memories and settings. The damaged file is in {aside}."
    with nullcontext(given) if given else closing(Engine(home, {}, progress)) as engine:
        with home.lock("backups"):
            if "indexes" in failed:
                with engine.store.write() as db:
                    rebuild_indexes(db)
                yield "Made the keyword and vector indexes again."
            if "backups" in failed and not wipe_traces(engine.store):
                yield "Removed what was forgotten from the backups."
        if failed & {"store", "indexes"}:
            engine.sync(engine.folders(every=True), progress)
