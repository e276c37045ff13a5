"""The types that `Memloft` returns, for annotations. Their fields are public; where they are defined is not."""

from memloft.api.conversation import ConversationState, Recalled
from memloft.api.excerpts import Excerpt
from memloft.api.models import InstalledModel
from memloft.api.notes import FolderStatus, SkippedFile
from memloft.api.sql import Table
from memloft.api.status import Counts, ModelStatus, Status
from memloft.backups.files import Backup
from memloft.backups.restore import Restored
from memloft.backups.scrub import Unreached
from memloft.backups.verify import BackupCheck
from memloft.forgetting.echoes import Echo
from memloft.forgetting.forget import Forgot, Kept, Removed, Trimmed
from memloft.memories.memory import Memory, Origin, Version
from memloft.memories.save import Saved
from memloft.notes.sync import SyncReport
from memloft.repair.compact import Compacted
from memloft.repair.findings import Checkup, Finding
from memloft.repair.keys import Rotated
from memloft.search.results import ExplainedHit, Explanation, GateDecision, Hit, Recall, SearchResult
from memloft.settings.layers import Setting
from memloft.transfer.reports import BackfillReport, ImportReport, LogProblem

__all__ = [
    "BackfillReport",
    "Backup",
    "BackupCheck",
    "Checkup",
    "Compacted",
    "ConversationState",
    "Counts",
    "Echo",
    "Excerpt",
    "ExplainedHit",
    "Explanation",
    "Finding",
    "FolderStatus",
    "Forgot",
    "GateDecision",
    "Hit",
    "ImportReport",
    "InstalledModel",
    "Kept",
    "LogProblem",
    "Memory",
    "ModelStatus",
    "Origin",
    "Recall",
    "Recalled",
    "Removed",
    "Restored",
    "Rotated",
    "Saved",
    "SearchResult",
    "Setting",
    "SkippedFile",
    "Status",
    "SyncReport",
    "Table",
    "Trimmed",
    "Unreached",
    "Version",
]
