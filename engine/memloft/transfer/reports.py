"""What an import or a back-fill did, or in a dry run would do."""

from msgspec import Struct


class ImportReport(Struct, rename="camel"):
    format: str
    """memloft or dsh-memory."""
    dry_run: bool
    read: int = 0
    """The sum of `added`, `history`, `updated`, `already_present` and `forgotten`."""
    added: int = 0
    history: int = 0
    """Earlier versions that were added."""
    updated: int = 0
    """Memories that the source has corrected since they were last imported."""
    already_present: int = 0
    forgotten: int = 0
    masked: int = 0
    """Records in which a secret was masked."""
    warnings: list[str] = []


class LogProblem(Struct, frozen=True):
    path: str
    reason: str


class BackfillReport(Struct, rename="camel"):
    dry_run: bool
    conversations: int = 0
    turns: int = 0
    """The sum of `offered`, `already_seen`, `forgotten` and `skipped`."""
    offered: int = 0
    """Turns given to capture, which keeps only what matters."""
    added: int = 0
    """New memories; 0 in a dry run."""
    already_seen: int = 0
    forgotten: int = 0
    skipped: dict[str, int] = {}
    """Turns by the reason for leaving them out."""
    problems: list[LogProblem] = []
