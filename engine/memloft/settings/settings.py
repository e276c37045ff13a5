"""Every setting, with its type, default and meaning. Keys are camelCase, as in the plugin's configuration."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field


class _Section(Struct, frozen=True, rename="camel"):
    pass


Weight = Annotated[float, Meta(gt=0, le=100)]


class SearchSettings(_Section, frozen=True):
    candidate_pool: Annotated[int, Meta(ge=1, le=1000, description="Candidates taken from each arm")] = 40
    rrf_k: Annotated[float, Meta(ge=0, le=1e6, description="The rank-fusion constant")] = 10
    level_file_weight: Annotated[
        Weight, Meta(description="Weight of notes named public.md, personal.md or secret.md")
    ] = 1.5
    folder_weights: Annotated[
        dict[str, Weight], Meta(description="Weight of notes below a folder of that name")
    ] = field(default_factory=lambda: {"carryover": 0.6})
    synonyms: Annotated[
        tuple[tuple[str, ...], ...], Meta(description="Your own groups of words that mean the same")
    ] = ()


class RecallSettings(_Section, frozen=True):
    enabled: Annotated[bool, Meta(description="Recall into turns automatically")] = True
    limit: Annotated[int, Meta(ge=0, le=100, description="Most notes recalled in a turn")] = 4
    budget_chars: Annotated[int, Meta(ge=0, description="Most characters of notes in a turn")] = 1600
    timeline_chars: Annotated[
        int, Meta(ge=0, description="Most characters in the digest of a time that a prompt asks about")
    ] = 1800
    order: Annotated[float, Meta(description="Place of the fixed guidance in the system prompt")] = 130
    mode: Annotated[Literal["hybrid", "classic"], Meta(description="How evidence is weighed")] = "hybrid"
    eagerness: Annotated[
        float, Meta(ge=0, le=1, description="From 0, nearly silent, to 1, recalls on a hint")
    ] = 0.5


class BriefingSettings(_Section, frozen=True):
    enabled: Annotated[
        bool, Meta(description="Open each conversation with rules, pins and the last turn")
    ] = True
    budget_chars: Annotated[int, Meta(ge=0, description="Most characters in a briefing")] = 2000


class MemorySettings(_Section, frozen=True):
    capture: Annotated[bool, Meta(description="Keep what matters from conversations; false pauses")] = True
    exclude_projects: Annotated[
        tuple[str, ...], Meta(description="Project names, folders or globs that are never captured")
    ] = ()
    max_count: Annotated[int, Meta(ge=1, description="Most memories kept")] = 25_000
    recall_limit: Annotated[int, Meta(ge=0, le=100, description="Most memories recalled in a turn")] = 3
    budget_chars: Annotated[int, Meta(ge=0, description="Most characters of memories in a turn")] = 1200


class EmbeddingSettings(_Section, frozen=True):
    enabled: Annotated[bool, Meta(description="Use the model, if one is set")] = True
    threads: Annotated[int, Meta(ge=1, description="Most threads that a model may use")] = 6
    context_size: Annotated[int, Meta(ge=16, description="Most tokens that a GGUF model reads")] = 1024
    batch_size: Annotated[int, Meta(ge=1, description="Tokens that a GGUF model takes at once")] = 256
    query_instruction: Annotated[
        str | None, Meta(description="Prefix for queries; unset takes the model's own, empty none")
    ] = None


class ChunkSettings(_Section, frozen=True):
    max_chars: Annotated[int, Meta(ge=100, le=10_000, description="Longest chunk of a note")] = 600


class BackupSettings(_Section, frozen=True):
    folder: Annotated[
        str, Meta(description="Where backups go; a relative path starts at the store's folder")
    ] = "backups"
    interval_hours: Annotated[
        float, Meta(ge=0, le=1e6, description="Time between routine backups; 0 for none")
    ] = 6
    keep: Annotated[int, Meta(ge=1, description="Routine backups kept, and as many forced ones")] = 16


class Settings(_Section, frozen=True):
    roots: Annotated[tuple[str, ...], Meta(description="Folders of notes for this process")] = ()
    exclude: Annotated[tuple[str, ...], Meta(description="Globs of files to leave out")] = (
        "**/.index/**",
        "**/node_modules/**",
    )
    sync_interval_ms: Annotated[int, Meta(ge=0, description="Time between rescans; 0 for none")] = 300_000
    accept_spec_change: Annotated[
        bool | None,
        Meta(
            description="Cut unchanged notes again when the rules change; unset, if no model's vectors are lost"
        ),
    ] = None
    model: Annotated[str, Meta(description="The embedding model, as set by `memloft model use`")] = ""
    model_path: Annotated[str, Meta(description="A GGUF embedding model; it wins over `model`")] = ""
    session_map: Annotated[str, Meta(description="JSON file that gives conversations their roles")] = ""
    owner_ids: Annotated[
        tuple[str | int, ...], Meta(description="The owner's ids in the session map, as strings")
    ] = ()
    share_secret_notes: Annotated[
        bool, Meta(description="Let the owner's models recall, search and read secret notes")
    ] = False
    db_path: Annotated[str, Meta(description="Ignored; `home` moves the store")] = ""
    search: SearchSettings = field(default_factory=SearchSettings)
    recall: RecallSettings = field(default_factory=RecallSettings)
    briefing: BriefingSettings = BriefingSettings()
    memory: MemorySettings = field(default_factory=MemorySettings)
    embedding: EmbeddingSettings = field(default_factory=EmbeddingSettings)
    chunk: ChunkSettings = field(default_factory=ChunkSettings)
    backup: BackupSettings = field(default_factory=BackupSettings)

    @property
    def wanted_model(self) -> str:
        """Empty for the built-in embedder."""
        return (self.model_path or self.model) if self.embedding.enabled else ""
