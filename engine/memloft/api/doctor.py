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
from memloft.hosts.agents.findings import agent_findings
from memloft.hosts.dsh.install import plugin_findings
from memloft.messages import Message, message_of, say
from memloft.progress import Progress, unreported
from memloft.repair.findings import REPAIR, Checkup, backup_problems, disk_problems, key_file_problems
from memloft.runtime.engine import Engine
from memloft.search.indexes import disagreeing_indexes, rebuild_indexes
from memloft.store.connection import DAMAGED, explained_failures
from memloft.store.drives import drive_warning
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
    checkup = Checkup()
    try:
        require_store(home)
        with nullcontext(given) if given else closing(Engine(home, {}, progress)) as engine:
            _examine_open_store(checkup, engine)
    except NoStoreError as error:
        checkup.record("store", [(say("store.none", folder=home.folder), error.arguments["next_step"])])
    except StoreKeyError as error:
        checkup.record("key", [(message_of(error), say("api.import_key"))])
    except StoreDamagedError as error:
        checkup.record("store", [(_without_advice(error), _way_back(home))])
        with backups_held_still(home):
            checkup.record("backups", backup_problems(home, None, Forgotten()))
    except StoreError as error:
        checkup.record("store", [(message_of(error), say("api.see_to_it"))])
    if home.folder.is_dir():
        checkup.record("disk", disk_problems(home))
    checkup.record("plugin", plugin_findings())
    checkup.record("agents", agent_findings(home))
    checkup.remarks += [say("api.damaged_store_kept", folder=folder) for folder in damaged_stores(home)]
    checkup.remarks += [say("api.old_key_kept", path=path) for path in retired_key_files(home)]
    if warning := drive_warning(home):
        checkup.remarks.append(warning)
    return checkup


def _examine_open_store(checkup: Checkup, engine: Engine) -> None:
    store, home = engine.store, engine.store.home
    with backups_held_still(home):
        checkup.record("key", key_file_problems(home))
        if damage := store_damage(store):
            raise StoreDamagedError(say("backups.damaged", path=home.database, damage=damage))
        checkup.record("store", [])
        with store.read() as db:
            forgotten = Forgotten.known_to(db, sparing=False)
        checkup.record("backups", backup_problems(home, engine.backup_schedule.folder, forgotten))
    with store.read() as db:
        wrong = disagreeing_indexes(db)
    checkup.record("indexes", [(say("api.index_disagrees", index=name), REPAIR) for name in wrong])
    if store.key != read_key(home):
        checkup.remarks.append(say("api.needs_old_key", key_file=home.key_file))
    if not list_backups(home, engine.backup_schedule.folder):
        checkup.remarks.append(say("api.no_backup_yet"))
    checkup.record("folders", _folder_problems(engine, checkup))
    checkup.record("model", _model_problems(engine))


def _without_advice(error: StoreDamagedError) -> str:
    """The doctor looks at what is left, and gives better advice than the error could."""
    message = message_of(error)
    if error.code == "store.missing_but_backed_up":
        return say("store.missing", database=error.arguments["database"])
    if isinstance(message, Message) and error.arguments.get("cause") is DAMAGED:
        return message.given(cause=say("store.damaged_briefly"))
    return message


def _way_back(home: Home) -> str:
    if not home.is_writable:
        return say("api.make_writable")
    with explained_failures(say("action.read"), home.database):
        rescued = rescue(home.database, keyring(home))
    if rescued.is_whole:
        return say("api.nothing_lost", repair=REPAIR)
    readable = len(rescued.rows.get("memory_items", ()))
    if backups := list_backups(home):
        later = say("api.and_keeps_readable", readable=readable) if readable else ""
        return say("api.run_restore", time=backups[0].time, later=later)
    if readable:
        return say("api.restore_readable", readable=readable)
    return say("api.restore_or_start_afresh", folder=home.folder)


def _folder_problems(engine: Engine, checkup: Checkup) -> Iterator[tuple[str, str]]:
    for folder in Notes(engine).list():
        if not os.access(folder.path, os.R_OK | os.X_OK):
            if folder.added:
                yield say("api.folder_missing", path=folder.path), say("api.connect_or_remove")
            else:  # a project's folder, which leaves the index by itself
                checkup.remarks.append(say("api.folder_offline", path=folder.path))
        if folder.skipped:
            checkup.remarks.append(say("api.files_skipped", count=len(folder.skipped), path=folder.path))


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
        yield message_of(error), say("api.reinstall_model")


def _repair(home: Home, failed: set[str], given: Engine | None, progress: Progress) -> Iterator[str]:
    if "store" in failed:
        with home.lock("backups"):
            aside = rebuild_if_nothing_is_lost(home)
        if aside is None:
            return
        yield say("api.store_rebuilt", aside=aside)
    with nullcontext(given) if given else closing(Engine(home, {}, progress)) as engine:
        with home.lock("backups"):
            if "indexes" in failed:
                with engine.store.write() as db:
                    rebuild_indexes(db)
                yield say("api.indexes_rebuilt")
            if "backups" in failed and not wipe_traces(engine.store):
                yield say("api.backups_wiped")
        if failed & {"store", "indexes"}:
            engine.sync(engine.folders(every=True), progress)
