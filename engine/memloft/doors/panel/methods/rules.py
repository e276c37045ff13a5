"""A project's briefing, and the rules that it is made of. The project "*" stands for all."""

from memloft import Memloft
from memloft.doors.panel.methods.common import ById, panel_method
from memloft.doors.rpc.methods import Name, Params


class OfProject(Params, kw_only=True):
    project: Name


@panel_method
def panel_briefing(loft: Memloft, params: OfProject) -> object:
    rules, config = loft.rules, loft.config
    return {
        "briefing": rules.briefing(project=params.project),
        "budget": config.get("briefing.budgetChars"),
        "isOn": config.get("briefing.enabled") and config.get("recall.enabled"),
        "rules": rules.list(project=params.project),
        "suggestions": rules.suggestions(project=params.project),
    }


class NewRule(OfProject, kw_only=True):
    text: str


@panel_method
def panel_add_rule(loft: Memloft, params: NewRule) -> object:
    return loft.rules.add(params.text, project=params.project)


@panel_method
def panel_drop_rule(loft: Memloft, params: ById) -> object:
    return loft.rules.drop(params.id)


class Move(ById, kw_only=True):
    project: Name


@panel_method
def panel_move_rule(loft: Memloft, params: Move) -> object:
    return loft.rules.move(params.id, params.project)


class Order(Params, kw_only=True):
    ids: list[Name]


@panel_method
def panel_reorder_rules(loft: Memloft, params: Order) -> object:
    return loft.rules.reorder(params.ids)


@panel_method
def panel_accept_rule(loft: Memloft, params: ById) -> object:
    return loft.rules.accept(params.id)


@panel_method
def panel_dismiss_rule(loft: Memloft, params: ById) -> object:
    return loft.rules.dismiss(params.id)
