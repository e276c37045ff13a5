-- Projects become rows, a turn's halves are stored apart, and corrections by talk become links.
-- Notes gain what keeps secret text from models and guests.

ALTER TABLE memory_items RENAME TO old_items;
CREATE TABLE projects (
    key TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    remote TEXT, -- host and path, without credentials
    first_commit TEXT,
    paths TEXT NOT NULL -- a JSON list of its checkouts on this machine
) WITHOUT ROWID;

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

-- The folder stays the key, since tombstones and backups know the project by it.
INSERT INTO projects
SELECT project_key, coalesce(max(project), project_key), NULL, NULL, json_array(project_key)
FROM old_items WHERE project_key IS NOT NULL GROUP BY project_key;

WITH labels (asks, answers) AS (VALUES ('Q: ', 'A: '), ('问：', '答：'), ('問：', '答：')),
halved AS (
    SELECT m.*, length(asks) AS opening, length(answers) + 1 AS gap,
           -- A prompt may itself hold a line that starts like an answer.
           CASE WHEN instr(text, asks || prompt || char(10) || answers) = 1 THEN length(asks || prompt) + 1
                ELSE nullif(instr(text, char(10) || answers), 0) END AS cut
    FROM old_items m LEFT JOIN labels
        ON kind = 'captured' AND NOT only_asks AND text IS NOT prompt AND instr(text, asks) = 1
)
INSERT INTO memory_items
SELECT id, uid,
       -- Only talk has a position. It was relabelled as saved when it hid a saved memory.
       iif(position IS NOT NULL AND NOT merges AND NOT pinned, 'captured', kind),
       replaced_by, time, min(time, stored_at), stored_at, max(time, stored_at), session, position, speaker,
       project_key, 0, NULL, NULL, category, confidence, category_is_manual, importance, pinned, pinned, blocked,
       useful, useless, useless_in_a_row, merges, recalls, only_asks, prompt IS NOT NULL, text_hash, text,
       coalesce(prompt, iif(only_asks, text, substr(text, opening + 1, cut - opening - 1))),
       CASE WHEN cut THEN substr(text, cut + gap)
            WHEN kind = 'captured' AND prompt IS NULL AND NOT only_asks THEN text END,
       json_array(json_array(session, project_key, min(time, stored_at), position, NULL)),
       tags, runners_up, category_reasons
FROM halved;
DELETE FROM sqlite_sequence WHERE name = 'memory_items';
UPDATE sqlite_sequence SET name = 'memory_items' WHERE name = 'old_items';
DROP TABLE old_items;
CREATE INDEX memory_items_by_successor ON memory_items (replaced_by) WHERE replaced_by IS NOT NULL;
CREATE INDEX memory_items_by_time ON memory_items (time) WHERE replaced_by IS NULL;
CREATE INDEX memory_items_by_category ON memory_items (category, importance) WHERE replaced_by IS NULL;
CREATE INDEX memory_items_by_conversation ON memory_items (session, position);
CREATE INDEX memory_items_by_project ON memory_items (project_key, first_said_at) WHERE replaced_by IS NULL;
CREATE INDEX memory_items_by_text ON memory_items (text_hash);
CREATE INDEX memory_items_pinned ON memory_items (time) WHERE pinned;
CREATE INDEX memory_items_rules ON memory_items (rule) WHERE rule IS NOT NULL;

CREATE TABLE amendments (
    older_uid TEXT NOT NULL,
    newer_uid TEXT NOT NULL,
    PRIMARY KEY (older_uid, newer_uid)
) WITHOUT ROWID;
CREATE INDEX amendments_by_newer ON amendments (newer_uid);

CREATE TABLE store_facts (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;

-- A saved memory comes back if nothing followed it but talk, and what was said in other projects.
-- A fact about the user holds in all projects, so a save in any of them rightly replaced it.
CREATE TEMP TABLE hidden AS
WITH RECURSIVE followed (saved, project, last, successor) AS (
    SELECT uid, iif(is_about_the_user, NULL, project_key), NULL, replaced_by
    FROM (SELECT *, lower(text) GLOB 'i[ ''’]*' OR lower(text) GLOB 'my *' OR lower(text) GLOB 'the user[ ''’]*'
                    OR text GLOB '我[^们們]*' AS is_about_the_user
          FROM memory_items)
    WHERE kind = 'saved' AND position IS NULL AND replaced_by IS NOT NULL
    UNION
    SELECT saved, project, iif(later.project_key <> project, NULL, later.uid), later.replaced_by
    FROM followed JOIN memory_items later
        ON later.uid = successor AND (later.position IS NOT NULL OR later.project_key <> project)
)
SELECT saved, last FROM followed WHERE successor IS NULL;

-- Talk in its own project is linked to it.
INSERT INTO amendments SELECT saved, last FROM hidden WHERE last IS NOT NULL;

-- They get new ids, so that they are embedded.
CREATE TEMP TABLE revived AS SELECT * FROM memory_items WHERE uid IN (SELECT saved FROM hidden);
DROP TABLE temp.hidden;
UPDATE revived SET id = NULL, replaced_by = NULL;
DELETE FROM memory_items WHERE uid IN (SELECT uid FROM revived);
INSERT INTO memory_items SELECT * FROM revived;

CREATE TEMP TABLE entries AS
SELECT id, json_terms(text) AS body,
       json_terms(coalesce((SELECT group_concat(value, char(10)) FROM json_each(tags)), '')
                  || char(10) || coalesce(speaker, '')) AS context
FROM memory_items WHERE uid IN (SELECT uid FROM revived);
INSERT INTO memory_index (rowid, body, context)
SELECT id, coalesce((SELECT group_concat(value, ' ') FROM json_each(body)), ''),
       coalesce((SELECT group_concat(value, ' ') FROM json_each(context)), '')
FROM entries;
INSERT INTO term_counts (term, memories)
SELECT value, count(*) FROM (
    SELECT entries.id, value FROM entries, json_each(body)
    UNION SELECT entries.id, value FROM entries, json_each(context))
GROUP BY value
ON CONFLICT DO UPDATE SET memories = memories + excluded.memories;
UPDATE index_sizes
SET items = items + (SELECT count(*) FROM entries),
    terms = terms + (SELECT coalesce(sum(json_array_length(body)), 0) FROM entries)
WHERE name = 'memories';
DROP TABLE temp.entries;
DROP TABLE temp.revived;

ALTER TABLE turns RENAME TO old_turns;
DROP INDEX turns_by_conversation;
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
INSERT INTO turns
SELECT id, session, name, started_at, prompt_hash, prompted, replied, nullif(sealed, 'saved'), captured_uid,
       repeated_uid, coalesce(saved_uid, ''), NULL, NULL, NULL
FROM old_turns;
DROP TABLE old_turns;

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

ALTER TABLE term_counts RENAME TO old_term_counts;
CREATE TABLE term_counts (
    term TEXT PRIMARY KEY,
    notes INTEGER NOT NULL DEFAULT 0,
    memories INTEGER NOT NULL DEFAULT 0,
    public_notes INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;
INSERT INTO term_counts (term, notes, memories) SELECT term, notes, memories FROM old_term_counts;
DROP TABLE old_term_counts;
INSERT INTO index_sizes VALUES ('public_notes', 0, 0);

-- Terms are cut in Python, so notes/review.py does the rest before the first search or sync.
INSERT INTO note_reviews
SELECT DISTINCT f.id FROM note_files f JOIN note_chunks c ON c.file_id = f.id
WHERE c.level = 0
   OR f.path || f.real_path LIKE '%secret%'
   OR instr(f.labels || c.heading || c.text, '%%')
   OR instr(f.labels || c.heading || c.text, '<!--');

-- Notes gain what a reader sees of them, and their structure.
ALTER TABLE added_folders ADD COLUMN include TEXT NOT NULL DEFAULT '[]';
ALTER TABLE note_files ADD COLUMN level INTEGER NOT NULL DEFAULT 1;
ALTER TABLE note_files ADD COLUMN copy TEXT;
ALTER TABLE note_chunks ADD COLUMN prose TEXT;
ALTER TABLE note_chunks ADD COLUMN section INTEGER NOT NULL DEFAULT 0;
ALTER TABLE note_chunks ADD COLUMN position INTEGER NOT NULL DEFAULT 0;
ALTER TABLE note_chunks ADD COLUMN link_words TEXT;
UPDATE note_files SET level = coalesce((SELECT level FROM note_chunks WHERE file_id = note_files.id), 1);

-- The review marks those of these that are backups or conflict copies.
INSERT OR IGNORE INTO note_reviews
SELECT id FROM note_files
WHERE id IN (SELECT file_id FROM note_chunks)
  AND (path LIKE '%logseq/%' OR path LIKE '%conflict%' OR path LIKE '%冲突%' OR path LIKE '%衝突%');

DROP INDEX note_chunks_by_file;
CREATE INDEX note_chunks_by_file ON note_chunks (file_id, section, line, position);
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

-- More letters are folded, so the rows that hold one have other terms.
CREATE TEMP TABLE refolded AS
SELECT 'notes' AS name, c.id, c.text AS body, f.labels || char(10) || c.heading AS context
FROM note_chunks c JOIN note_files f ON f.id = c.file_id WHERE folds_anew(f.labels || c.heading || c.text);
-- A memory cannot leave its index without its old terms, so all of them are entered again.
INSERT INTO refolded
SELECT 'memories', id, text,
       coalesce((SELECT group_concat(value, char(10)) FROM json_each(nullif(tags, ''))), '')
       || char(10) || coalesce(speaker, '')
FROM memory_items WHERE replaced_by IS NULL;
DELETE FROM refolded WHERE name = 'memories'
AND NOT EXISTS (SELECT 1 FROM refolded WHERE name = 'memories' AND folds_anew(body || context));
UPDATE refolded
SET body = coalesce((SELECT group_concat(value, ' ') FROM json_each(json_terms(body))), ''),
    context = coalesce((SELECT group_concat(value, ' ') FROM json_each(json_terms(context))), '');

DELETE FROM note_index WHERE rowid IN (SELECT id FROM refolded WHERE name = 'notes');
INSERT INTO note_index (rowid, body, context) SELECT id, body, context FROM refolded WHERE name = 'notes';
INSERT INTO memory_index (memory_index) SELECT 'delete-all' FROM refolded WHERE name = 'memories' LIMIT 1;
INSERT INTO memory_index (rowid, body, context) SELECT id, body, context FROM refolded WHERE name = 'memories';

CREATE VIRTUAL TABLE temp.note_terms USING fts5vocab (main, note_index, row);
CREATE VIRTUAL TABLE temp.note_columns USING fts5vocab (main, note_index, col);
CREATE VIRTUAL TABLE temp.memory_terms USING fts5vocab (main, memory_index, row);
CREATE VIRTUAL TABLE temp.memory_columns USING fts5vocab (main, memory_index, col);
-- Format 1 also counted a word such as Objective-C++ as one term, where FTS5 holds two.
DELETE FROM term_counts;
INSERT INTO term_counts (term, notes) SELECT term, doc FROM note_terms;
INSERT INTO term_counts (term, memories) SELECT term, doc FROM memory_terms WHERE true
ON CONFLICT DO UPDATE SET memories = excluded.memories;
UPDATE index_sizes
SET terms = iif(name = 'notes', (SELECT coalesce(sum(cnt), 0) FROM note_columns WHERE col = 'body'),
                                (SELECT coalesce(sum(cnt), 0) FROM memory_columns WHERE col = 'body'))
WHERE name IN ('notes', 'memories');

-- The built-in embedder hashes terms, and soon makes its vectors again. A model's vectors stay.
CREATE TEMP TABLE hashed AS
SELECT id FROM vector_models WHERE identity = 'hashed-1' AND EXISTS (SELECT 1 FROM refolded);
DELETE FROM vector_index WHERE rowid IN (SELECT rowid FROM vector_index WHERE model_id + 0 IN hashed);
DELETE FROM vector_progress WHERE model_id IN hashed;
DELETE FROM embeddings WHERE model_id IN hashed;
DROP TABLE temp.hashed;
DROP TABLE temp.note_terms;
DROP TABLE temp.note_columns;
DROP TABLE temp.memory_terms;
DROP TABLE temp.memory_columns;
DROP TABLE temp.refolded;
ALTER TABLE recall_events ADD COLUMN why_silent TEXT;

-- The terms of the two indexes of notes, as FTS5 itself counts them.
CREATE VIRTUAL TABLE note_vocabulary USING fts5vocab (note_index, row);
CREATE VIRTUAL TABLE note_public_vocabulary USING fts5vocab (note_public_index, row);

-- It has a row while the notes' counts in term_counts are right only up to a term, after many notes have changed.
CREATE TABLE note_recount (id INTEGER PRIMARY KEY CHECK (id = 1), through_term TEXT NOT NULL);
