-- Values are JSON, under dotted keys such as recall.limit.
CREATE TABLE settings (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;

-- Folders given to `memloft notes add`, with their own globs as JSON lists.
CREATE TABLE added_folders (
    path TEXT PRIMARY KEY,
    exclude TEXT NOT NULL
, include TEXT NOT NULL DEFAULT '[]') WITHOUT ROWID;

-- A path with other exclusions is another folder, so processes that disagree never undo each other's work.
CREATE TABLE note_folders (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    path TEXT NOT NULL,
    exclude TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'indexing' CHECK (state IN ('indexing', 'ready', 'offline')),
    named_at REAL, -- when a process last had it among its roots
    UNIQUE (path, exclude)
);

-- `copy` is 'backup' or 'conflict' for a file that a tool made. `labels` end with the folders, after a slash.
CREATE TABLE note_files (
    id INTEGER PRIMARY KEY,
    folder_id INTEGER NOT NULL REFERENCES note_folders,
    path TEXT NOT NULL, -- below the folder, with forward slashes
    real_path TEXT NOT NULL,
    mtime_ns INTEGER NOT NULL,
    size INTEGER NOT NULL,
    spec TEXT NOT NULL, -- the chunking rules and settings that cut it
    labels TEXT NOT NULL, -- file name, title, aliases and tags, one a line
    day TEXT, -- the date in a daily note's name
    skipped TEXT, level INTEGER NOT NULL DEFAULT 1, copy TEXT, -- why it could not be read
    UNIQUE (folder_id, path)
);
CREATE INDEX note_files_by_day ON note_files (day) WHERE day IS NOT NULL;

-- Only `line`, `section` and `position` ever change. Ids only grow, which is how the vector fill knows what is new.
-- Level 3 is a hidden comment. `prose` is what a reader sees of `text`, where that differs.
-- `section` is the line of its heading: 0 above the first, -1 in the front matter. `position` counts a file's chunks.
-- A row with `link_words` is a twin of its file's opening chunk, indexed with the words that link to the file.
CREATE TABLE note_chunks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    file_id INTEGER NOT NULL REFERENCES note_files,
    folder_id INTEGER NOT NULL,
    level INTEGER NOT NULL, -- 0 public, 1 personal, 2 secret
    line INTEGER NOT NULL,
    text_hash INTEGER NOT NULL,
    heading TEXT NOT NULL,
    text TEXT NOT NULL
, prose TEXT, section INTEGER NOT NULL DEFAULT 0, position INTEGER NOT NULL DEFAULT 0, link_words TEXT);
CREATE INDEX note_chunks_by_file ON note_chunks (file_id, section, line, position);
-- Narrow, so that filtering and rescoring decrypt few pages.
CREATE INDEX note_chunks_by_folder ON note_chunks (folder_id, id, level, text_hash);
CREATE INDEX note_chunks_by_text ON note_chunks (text_hash);

-- Python cuts the terms; the tokenizer only splits at the spaces between them.
CREATE VIRTUAL TABLE note_index USING fts5 (
    body, context, content = '', contentless_delete = 1, tokenize = "ascii tokenchars '.+#'"
);
-- Room for a whole batch of notes, which is then written as one segment.
INSERT INTO note_index (note_index, rank) VALUES ('hashsize', 33554432);

-- The public chunks again, so that nothing in a guest's ranking comes from other text.
CREATE VIRTUAL TABLE note_public_index USING fts5 (
    body, context, content = '', contentless_delete = 1, tokenize = "ascii tokenchars '.+#'"
);

-- Secret notes and comments. They are few, so a search for a model checks its matches against these.
CREATE INDEX note_chunks_withheld ON note_chunks (id, level) WHERE level > 1;

-- Files that format 1 stored and that today's rules of privacy have yet to be applied to.
CREATE TABLE note_reviews (file_id INTEGER PRIMARY KEY REFERENCES note_files ON DELETE CASCADE);

-- Folders that were mount points when they were last read.
CREATE TABLE note_mount_points (folder_id INTEGER PRIMARY KEY REFERENCES note_folders ON DELETE CASCADE);

CREATE INDEX note_chunks_twins ON note_chunks (folder_id) WHERE link_words IS NOT NULL;

-- What a link may call a note. `name` is the last part of its path or alias, in lower case.
CREATE TABLE note_names (
    file_id INTEGER NOT NULL REFERENCES note_files,
    name TEXT NOT NULL,
    alias TEXT NOT NULL, -- empty for the file's own name
    PRIMARY KEY (file_id, name, alias)
) WITHOUT ROWID;
CREATE INDEX note_names_by_name ON note_names (name);

CREATE TABLE note_links (
    id INTEGER PRIMARY KEY,
    file_id INTEGER NOT NULL REFERENCES note_files,
    level INTEGER NOT NULL,
    line INTEGER NOT NULL,
    kind TEXT NOT NULL, -- wikilink, markdown or embed
    target TEXT NOT NULL,
    anchor TEXT NOT NULL,
    words TEXT NOT NULL,
    name TEXT NOT NULL, -- as in note_names
    target_id INTEGER, -- the file that it leads to
    personal_target_id INTEGER, -- the same if there were no secret notes
    public_target_id INTEGER -- and if there were only public ones
);
CREATE INDEX note_links_by_file ON note_links (file_id);
CREATE INDEX note_links_by_name ON note_links (name);

-- A tag has its file's level, since one in a comment does not count.
CREATE TABLE note_tags (
    file_id INTEGER NOT NULL REFERENCES note_files,
    key TEXT NOT NULL, -- in lower case
    tag TEXT NOT NULL,
    PRIMARY KEY (file_id, key)
) WITHOUT ROWID;
CREATE INDEX note_tags_by_key ON note_tags (key);

CREATE TABLE note_properties (
    file_id INTEGER NOT NULL REFERENCES note_files,
    level INTEGER NOT NULL,
    line INTEGER NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL
);
CREATE INDEX note_properties_by_file ON note_properties (file_id);

CREATE TABLE note_tasks (
    file_id INTEGER NOT NULL REFERENCES note_files,
    level INTEGER NOT NULL,
    line INTEGER NOT NULL,
    state TEXT NOT NULL, -- open, done or cancelled
    text TEXT NOT NULL,
    due TEXT
);
CREATE INDEX note_tasks_by_file ON note_tasks (file_id);

-- The files of a folder that are not read. A link to one of them is not broken.
CREATE TABLE note_attachments (
    folder_id INTEGER NOT NULL REFERENCES note_folders ON DELETE CASCADE,
    path TEXT NOT NULL,
    name TEXT NOT NULL, -- as in note_names
    PRIMARY KEY (folder_id, path)
) WITHOUT ROWID;
CREATE INDEX note_attachments_by_name ON note_attachments (name);

-- A repository. Its key never changes, while what it is recognised by may.
CREATE TABLE projects (
    key TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    remote TEXT, -- host and path, without credentials
    first_commit TEXT,
    paths TEXT NOT NULL -- a JSON list of its checkouts on this machine
) WITHOUT ROWID;

-- A row whose text or tags change gets a new id, so that it is embedded again. Everything else refers to `uid`.
CREATE TABLE memory_items (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uid TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL CHECK (kind IN ('saved', 'captured')),
    replaced_by TEXT, -- set on history, which no index holds
    time REAL NOT NULL, -- when it was last said, in seconds since 1970
    first_said_at REAL NOT NULL,
    stored_at REAL NOT NULL,
    changed_at REAL NOT NULL,
    session TEXT, -- of its first origin
    position INTEGER, -- among the captures of that conversation
    speaker TEXT,
    project_key TEXT, -- NULL if it holds for all projects
    project_is_manual INTEGER NOT NULL,
    rule TEXT CHECK (rule IN ('standing', 'suggested', 'dismissed')),
    rule_rank REAL, -- the highest comes first in a briefing
    category TEXT NOT NULL,
    confidence REAL NOT NULL,
    category_is_manual INTEGER NOT NULL,
    importance REAL NOT NULL,
    pinned INTEGER NOT NULL,
    pinned_everywhere INTEGER NOT NULL, -- or else the pin follows its project
    blocked INTEGER NOT NULL,
    useful INTEGER NOT NULL,
    useless INTEGER NOT NULL,
    useless_in_a_row INTEGER NOT NULL,
    merges INTEGER NOT NULL,
    recalls INTEGER NOT NULL,
    only_asks INTEGER NOT NULL, -- a question still without its answer
    prompt_states INTEGER NOT NULL, -- the prompt is more than a question or a routine order
    text_hash INTEGER NOT NULL,
    text TEXT NOT NULL, -- what is indexed and shown; of a turn, its prompt and reply under their labels
    prompt TEXT,
    reply TEXT,
    origins TEXT NOT NULL, -- a JSON list of [session, project_key, time, position, agent]
    tags TEXT NOT NULL,
    runners_up TEXT NOT NULL,
    category_reasons TEXT NOT NULL
);
CREATE INDEX memory_items_by_successor ON memory_items (replaced_by) WHERE replaced_by IS NOT NULL;
CREATE INDEX memory_items_by_time ON memory_items (time) WHERE replaced_by IS NULL;
CREATE INDEX memory_items_by_category ON memory_items (category, importance) WHERE replaced_by IS NULL;
CREATE INDEX memory_items_by_conversation ON memory_items (session, position);
CREATE INDEX memory_items_by_project ON memory_items (project_key, first_said_at) WHERE replaced_by IS NULL;
CREATE INDEX memory_items_by_text ON memory_items (text_hash);
CREATE INDEX memory_items_pinned ON memory_items (time) WHERE pinned;
CREATE INDEX memory_items_rules ON memory_items (rule) WHERE rule IS NOT NULL;

-- The newer memory may amend the older one. Neither is changed, and whoever is given one is given both.
CREATE TABLE amendments (
    older_uid TEXT NOT NULL,
    newer_uid TEXT NOT NULL,
    PRIMARY KEY (older_uid, newer_uid)
) WITHOUT ROWID;
CREATE INDEX amendments_by_newer ON amendments (newer_uid);

-- What the store remembers about itself, such as when it last had to evict saved memories. Values are JSON.
CREATE TABLE store_facts (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;

-- Apart from the notes' index and without contentless_delete, which would keep a forgotten memory's terms.
CREATE VIRTUAL TABLE memory_index USING fts5 (body, context, content = '', tokenize = "ascii tokenchars '.+#'");
INSERT INTO memory_index (memory_index, rank) VALUES ('secure-delete', 1);

-- How many rows hold each term. FTS5 can only tell by walking the term's whole list.
CREATE TABLE term_counts (
    term TEXT PRIMARY KEY,
    notes INTEGER NOT NULL DEFAULT 0,
    memories INTEGER NOT NULL DEFAULT 0,
    public_notes INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;

-- The terms of the two indexes of notes, as FTS5 itself counts them.
CREATE VIRTUAL TABLE note_vocabulary USING fts5vocab (note_index, row);
CREATE VIRTUAL TABLE note_public_vocabulary USING fts5vocab (note_public_index, row);

-- It has a row while the notes' counts in term_counts are right only up to a term, after many notes have changed.
CREATE TABLE note_recount (id INTEGER PRIMARY KEY CHECK (id = 1), through_term TEXT NOT NULL);

CREATE TABLE index_sizes (
    name TEXT PRIMARY KEY,
    items INTEGER NOT NULL,
    terms INTEGER NOT NULL
) WITHOUT ROWID;
INSERT INTO index_sizes VALUES ('notes', 0, 0), ('public_notes', 0, 0), ('memories', 0, 0);

CREATE TABLE vector_models (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    identity TEXT NOT NULL UNIQUE,
    used_at REAL NOT NULL,
    centre BLOB NOT NULL, -- float32; what the model's vectors have in common, taken off before the sign bits
    unrelated REAL NOT NULL -- its usual cosine between texts that have nothing to do with each other
);

-- Keyed by text, so a moved or renamed note is not embedded again. Vectors are int8.
CREATE TABLE embeddings (
    text_hash INTEGER NOT NULL,
    model_id INTEGER NOT NULL REFERENCES vector_models,
    vector BLOB NOT NULL,
    UNIQUE (text_hash, model_id)
);

-- Texts that lost a chunk. Their vectors wait for the end of a sync, in case the text only moved.
CREATE TABLE released_texts (text_hash INTEGER PRIMARY KEY);

-- Sign bits, scanned first because decrypting pages is what a scan costs. Folder 0 holds the memories.
-- rowid is model_id * 2^40 + the chunk's or memory's id * 2, plus 1 for a memory.
CREATE VIRTUAL TABLE vector_index USING vec0 (
    model_id INTEGER PARTITION KEY, folder_id INTEGER PARTITION KEY, level INTEGER, bits BIT[512]
);

-- Every row of the folder up to `through_id` has its vector.
CREATE TABLE vector_progress (
    model_id INTEGER NOT NULL REFERENCES vector_models,
    folder_id INTEGER NOT NULL,
    through_id INTEGER NOT NULL,
    PRIMARY KEY (model_id, folder_id)
) WITHOUT ROWID;

CREATE TABLE conversations (
    session TEXT PRIMARY KEY,
    capture_off INTEGER NOT NULL DEFAULT 0,
    compacted_at REAL NOT NULL DEFAULT 0
) WITHOUT ROWID;

-- What a turn has done so far, which decides whether and how it is captured. It holds no text.
CREATE TABLE turns (
    id INTEGER PRIMARY KEY,
    session TEXT NOT NULL,
    name TEXT, -- the host's own id for it
    started_at REAL NOT NULL,
    prompt_hash INTEGER,
    prompted INTEGER NOT NULL DEFAULT 0,
    replied INTEGER NOT NULL DEFAULT 0,
    sealed TEXT CHECK (sealed IN ('forgot', 'secret', 'off')),
    captured_uid TEXT,
    repeated_uid TEXT, -- the older memory that its prompt said again
    saved_uids TEXT NOT NULL DEFAULT '', -- separated by spaces
    word_marks BLOB, -- short keyed hashes of the user's own words, in no order
    secret_marks BLOB, -- the same of the secrets that were masked in it
    agent TEXT
);
CREATE INDEX turns_by_conversation ON turns (session, id);

-- Tool calls that a hook has heard of and the MCP server has yet to receive. It holds no text.
CREATE TABLE announced_calls (
    mark BLOB NOT NULL, -- a short keyed hash of the arguments
    time REAL NOT NULL,
    agent TEXT,
    session TEXT NOT NULL,
    cwd TEXT,
    turn TEXT,
    parent TEXT
);

-- Makes a retried capture harmless.
CREATE TABLE capture_receipts (
    fingerprint INTEGER PRIMARY KEY,
    memory_uid TEXT,
    stored_at REAL NOT NULL
);

-- Each time a conversation was given text, or asked and given none. The prompt itself is not kept.
CREATE TABLE recall_events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session TEXT NOT NULL,
    time REAL NOT NULL,
    automatic INTEGER NOT NULL,
    confidence REAL
, why_silent TEXT);
CREATE INDEX recall_events_by_conversation ON recall_events (session, time);

CREATE TABLE recall_items (
    event_id INTEGER NOT NULL REFERENCES recall_events ON DELETE CASCADE,
    text_hash INTEGER NOT NULL,
    memory_uid TEXT,
    place TEXT, -- a note's path:line
    score REAL NOT NULL,
    reasons TEXT NOT NULL
);
CREATE INDEX recall_items_by_event ON recall_items (event_id);
CREATE INDEX recall_items_by_memory ON recall_items (memory_uid) WHERE memory_uid IS NOT NULL;

-- What was forgotten, as hashes under the secrets below. The store's key is not used, since it can be rotated.
CREATE TABLE tombstones (
    mark INTEGER PRIMARY KEY,
    forgotten_at REAL NOT NULL
);

-- One row, and one more for each other store whose backup was restored here.
CREATE TABLE tombstone_secrets (secret BLOB PRIMARY KEY) WITHOUT ROWID;
INSERT INTO tombstone_secrets VALUES (randomblob(32));
