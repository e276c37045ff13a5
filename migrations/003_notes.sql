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
