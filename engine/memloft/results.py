"""The types that `Memloft` returns, for annotations. Their fields are public; where they are defined is not."""

from memloft.api.debugging import Table
from memloft.api.models import InstalledModel
from memloft.api.notes import FolderStatus, SkippedFile
from memloft.api.status import Counts, ModelStatus, Status
from memloft.memories.echoes import Echo
from memloft.memories.forgetting import Forgot, Kept, Removed, Trimmed
from memloft.memories.memory import Memory, Origin, Version
from memloft.memories.saving import Saved
from memloft.notes.sync import SyncReport
from memloft.safety.compacting import Compacted
from memloft.safety.findings import Checkup, Finding
from memloft.safety.restoring import Restored
from memloft.safety.rotation import Rotated
from memloft.safety.verifying import BackupCheck
from memloft.search.results import ExplainedHit, Explanation, GateDecision, Hit, Recall, SearchResult
from memloft.store.backup_files import Backup
from memloft.store.config import Setting
from memloft.store.traces import Unreached
from memloft.transfer.reports import BackfillReport, ImportReport, LogProblem

__all__ = [
    "BackfillReport",
    "Backup",
    "BackupCheck",
    "Checkup",
    "Compacted",
    "Counts",
    "Echo",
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
