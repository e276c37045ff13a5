"""The protocol methods that the panel adds. They change with the page, and are not part of the stable protocol."""

from memloft.doors.panel.methods import correcting, looking, rules, safety, settings
from memloft.doors.panel.methods.common import PANEL_METHODS

__all__ = ["PANEL_METHODS", "correcting", "looking", "rules", "safety", "settings"]
