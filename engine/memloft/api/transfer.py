"""Export, import and back-fill. The formats and rules are in docs/moving.md."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from memloft.errors import InputError, MemloftError
from memloft.hosts.dsh.backfill import Backfilling
from memloft.hosts.dsh.dsh_memory import read_dsh_memory
from memloft.hosts.dsh.dsh_memory_store import SNAPSHOT, mark_as_mentioned
from memloft.hosts.dsh.permission import Permission
from memloft.memories import links, rows
from memloft.memories.projects import Project, every_project, project_names
from memloft.messages import say
from memloft.runtime.engine import Engine
from memloft.store.files import expanded, move
from memloft.store.home import dsh_home
from memloft.transfer.importing import import_source
from memloft.transfer.json_lines import read_json_lines, write_json_lines
from memloft.transfer.markdown import write_markdown
from memloft.transfer.reading import decoded, read_file, require_text
from memloft.transfer.record import Source, to_record
from memloft.transfer.reports import BackfillReport, ImportReport


def export(engine: Engine, format: str = "jsonl") -> Iterator[str]:
    """Every memory with its history, in plaintext, as `jsonl` or `markdown`. Each line ends in a line feed."""
    if format not in ("jsonl", "markdown"):
        raise InputError(say("api.bad_format", format=format))
    with engine.store.read() as db:
        memories = rows.select(db, "1 ORDER BY stored_at, uid")
        if format == "markdown":
            return write_markdown(memories, project_names(db))
        projects: dict[str | None, Project] = {project.key: project for project in every_project(db)}
        amended_by = defaultdict(list)
        for older, newer in links.every_link(db):
            amended_by[older].append(newer)
    return write_json_lines([to_record(memory, projects, amended_by[memory.uid]) for memory in memories])


def export_to_file(engine: Engine, file: str, format: str | None, *, force: bool) -> Path:
    """Without a format, the file's ending decides."""
    path, home = expanded(file), engine.store.home
    if path.resolve() in (home.key_file.resolve(), home.database.resolve()):
        raise InputError(say("api.export_into_store", path=path))
    if path.exists() and not path.is_file():
        raise InputError(say("api.export_not_a_file", path=path))
    if path.exists() and not force:
        raise InputError(say("api.export_exists", path=path))
    is_markdown = path.suffix.lower() in (".md", ".markdown")
    _write_privately(path, export(engine, format or ("markdown" if is_markdown else "jsonl")))
    return path


def _write_privately(path: Path, lines: Iterable[str]) -> None:
    """Whole or not at all, and never readable by others, as a temporary file is not."""
    try:
        descriptor, partial = tempfile.mkstemp(dir=path.parent, prefix=".memloft-export-")
        try:
            with os.fdopen(descriptor, "w", encoding="utf-8", newline="") as stream:
                stream.writelines(lines)
                stream.flush()
                os.fsync(descriptor)
            move(Path(partial), path)
        finally:
            Path(partial).unlink(missing_ok=True)
    except OSError as error:
        raise MemloftError(say("api.cannot_write", path=path, cause=error.strerror)) from error


def import_path(engine: Engine, path: str | os.PathLike[str], *, dry_run: bool = False) -> ImportReport:
    """A JSON Lines export, or the folder of dsh-memory's store. All or nothing."""
    source = expanded(path)
    if not (source.is_dir() or _is_dsh_memorys_snapshot(source)):
        return import_bytes(engine, read_file(source), dry_run=dry_run, name=str(source))
    report = _import(engine, read_dsh_memory(source), dry_run)
    if not dry_run:
        mark_as_mentioned(engine.store.home)
    return report


def _is_dsh_memorys_snapshot(file: Path) -> bool:
    """An export may have been given the same name."""
    if file.name.lower() != SNAPSHOT:
        return False
    return not decoded(read_file(file), str(file)).startswith('{"format": "memloft"')


def import_bytes(
    engine: Engine, data: bytes, *, dry_run: bool = False, name: str = say("input.the_file")
) -> ImportReport:
    """The content of a JSON Lines export. Errors call it `name`."""
    require_text(data, name)
    return _import(engine, read_json_lines(decoded(data, name), name), dry_run)


def _import(engine: Engine, source: Source, dry_run: bool) -> ImportReport:
    cap = engine.settings.memory.max_count
    return import_source(
        engine.store, source, cap, engine.progress, lambda: engine.backup_schedule.back_up("import"), dry_run
    )


def backfill(
    engine: Engine, sessions_dir: str | os.PathLike[str] | None = None, *, dry_run: bool = False
) -> BackfillReport:
    """Capture earlier conversations from DSH's logs, by default those in `$DSH_HOME/sessions`."""
    folder = expanded(sessions_dir) if sessions_dir else dsh_home() / "sessions"
    permission = Permission(engine.settings, {dsh_home(), folder.absolute().parent})
    return Backfilling(
        engine.store, permission, lambda: engine.backup_schedule.back_up("import"), dry_run
    ).run(folder, engine.progress)
