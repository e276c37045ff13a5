"""Change or forget one memory, many, or a conversation."""

from typing import Annotated, Literal

from msgspec import Meta

from memloft import Memloft
from memloft.doors.panel.desk import desk_of
from memloft.doors.panel.methods.common import ById, panel_method
from memloft.doors.rpc.methods import Name, Params
from memloft.forgetting.forget import MOST_IDS


class Edit(ById, kw_only=True):
    text: str | None = None
    tags: list[str] | None = None
    category: Name | None = None
    project: Name | None = None
    if_text: str | None = None


@panel_method
def panel_edit(loft: Memloft, params: Edit) -> object:
    return loft.memories.edit(
        params.id,
        text=params.text,
        tags=params.tags,
        category=params.category,
        project=params.project,
        if_text=params.if_text,
    )


class Switch(ById, kw_only=True):
    on: bool


@panel_method
def panel_pin(loft: Memloft, params: Switch) -> object:
    return loft.memories.pin(params.id, params.on)


@panel_method
def panel_block(loft: Memloft, params: Switch) -> object:
    return loft.memories.block(params.id, params.on)


class Feedback(ById, kw_only=True):
    verdict: Literal["useful", "useless"]


@panel_method
def panel_feedback(loft: Memloft, params: Feedback) -> object:
    return loft.memories.feedback(params.id, params.verdict)


@panel_method
def panel_revert(loft: Memloft, params: ById) -> object:
    return loft.memories.revert(params.id)


class Many(Params, kw_only=True):
    ids: Annotated[list[Name], Meta(min_length=1, max_length=MOST_IDS)]


class BlockMany(Many, kw_only=True):
    on: bool


@panel_method
def panel_block_many(loft: Memloft, params: BlockMany) -> object:
    return desk_of(loft).start(lambda: [loft.memories.block(id, params.on).id for id in params.ids])


class MoveMany(Many, kw_only=True):
    project: Name


@panel_method
def panel_move_many(loft: Memloft, params: MoveMany) -> object:
    return desk_of(loft).start(
        lambda: [loft.memories.edit(id, project=params.project).id for id in params.ids]
    )


class Forget(Many, kw_only=True):
    dry_run: bool = False


@panel_method
def panel_forget(loft: Memloft, params: Forget) -> object:
    return desk_of(loft).start(lambda: loft.forget(params.ids, dry_run=params.dry_run))


class ForgetConversation(ById, kw_only=True):
    dry_run: bool = False


@panel_method
def panel_forget_conversation(loft: Memloft, params: ForgetConversation) -> object:
    return desk_of(loft).start(lambda: loft.memories.forget_conversation(params.id, dry_run=params.dry_run))


@panel_method
def panel_clear(loft: Memloft, params: Params) -> object:
    return desk_of(loft).start(loft.memories.clear)
