"""The key, backups, exports and imports."""

import io
from pathlib import Path
from typing import Literal

from memloft import Memloft
from memloft.backups.verify import BackupCheck
from memloft.doors.panel.desk import desk_of
from memloft.doors.panel.methods.common import ById, panel_method
from memloft.doors.rpc.methods import Name, Params
from memloft.messages import say


@panel_method
def panel_key(loft: Memloft, params: Params) -> object:
    return loft.key.export()


@panel_method
def panel_back_up(loft: Memloft, params: Params) -> object:
    return desk_of(loft).start(loft.backups.create)


class Verify(Params, kw_only=True):
    again: bool = False


@panel_method
def panel_verify(loft: Memloft, params: Verify) -> object:
    """Unless it is asked `again`, a file that has not changed since it was last read is not read."""
    desk = desk_of(loft)

    def verify() -> list[BackupCheck]:
        known = {} if params.again else desk.backup_checks
        files = [(backup.path, Path(backup.path).stat().st_mtime_ns) for backup in loft.backups.list()]
        desk.backup_checks = {file: known.get(file) or loft.backups.verify(file[0])[0] for file in files}
        return list(desk.backup_checks.values())

    return desk.start(verify)


class BackupName(Params, kw_only=True):
    name: Name


@panel_method
def panel_restore(loft: Memloft, params: BackupName) -> object:
    return desk_of(loft).start(lambda: loft.backups.restore(params.name))


class Export(Params, kw_only=True):
    format: Literal["jsonl", "markdown"]


@panel_method
def panel_export(loft: Memloft, params: Export) -> object:
    desk = desk_of(loft)
    return desk.start(lambda: {"id": desk.offer("".join(loft.export(params.format)).encode())})


@panel_method
def panel_download(loft: Memloft, params: ById) -> object:
    return desk_of(loft).next_piece(params.id)


class Piece(Params, kw_only=True):
    id: Name | None = None
    data: bytes
    size: int


@panel_method
def panel_upload(loft: Memloft, params: Piece) -> object:
    return {"id": desk_of(loft).receive(params.id, params.data, params.size)}


@panel_method
def panel_import(loft: Memloft, params: ById) -> object:
    data = desk_of(loft).received(params.id)
    return desk_of(loft).start(lambda: loft.import_stream(io.BytesIO(data), name=say("input.the_file")))
