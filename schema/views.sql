-- The views of `memloft sql`. They are temporary, so changing one needs no migration.

CREATE TEMP VIEW folders AS
SELECT d.path, d.state, d.exclude,
       (SELECT count(*) FROM note_files WHERE folder_id = d.id AND skipped IS NULL) AS files,
       (SELECT count(skipped) FROM note_files WHERE folder_id = d.id) AS skipped,
       (SELECT count(*) FROM note_chunks WHERE folder_id = d.id AND link_words IS NULL) AS chunks,
       datetime(d.named_at, 'unixepoch', 'localtime') AS last_named
FROM note_folders d;

CREATE TEMP VIEW files AS
SELECT d.path AS folder, f.path, iif(json_valid(f.skipped), f.skipped ->> 'text', f.skipped) AS skipped,
       (SELECT count(*) FROM note_chunks WHERE file_id = f.id AND link_words IS NULL) AS chunks,
       (SELECT '["public", "personal", "secret"]' ->> min(level) FROM note_chunks WHERE file_id = f.id) AS level,
       f.labels, nullif(f.size, -1) AS size,
       datetime(nullif(f.mtime_ns, -1) / 1e9, 'unixepoch', 'localtime') AS modified, f.spec, f.day, f.copy
FROM note_files f JOIN note_folders d ON d.id = f.folder_id;

CREATE TEMP VIEW chunks AS
SELECT c.id, d.path AS folder, f.path, c.line, '["public", "personal", "secret", "comment"]' ->> c.level AS level,
       c.heading, c.text, f.labels,
       (SELECT group_concat(identity) FROM embeddings JOIN vector_models ON id = model_id
        WHERE text_hash = c.text_hash) AS embedded_by,
       coalesce(c.prose, c.text) AS prose
FROM note_chunks c JOIN note_files f ON f.id = c.file_id JOIN note_folders d ON d.id = c.folder_id
WHERE c.link_words IS NULL;

CREATE TEMP VIEW links AS
SELECT d.path AS folder, f.path, l.line, '["public", "personal", "secret", "comment"]' ->> l.level AS level,
       l.kind, l.target, nullif(l.anchor, '') AS anchor, nullif(l.words, '') AS words, t.path AS leads_to,
       t.id IS NULL AND NOT EXISTS (
           SELECT 1 FROM note_attachments a WHERE a.name = l.name AND a.folder_id = d.id) AS broken
FROM note_links l JOIN note_files f ON f.id = l.file_id JOIN note_folders d ON d.id = f.folder_id
LEFT JOIN note_files t ON t.id = l.target_id;

CREATE TEMP VIEW tags AS
SELECT d.path AS folder, f.path, '["public", "personal", "secret"]' ->> f.level AS level,
       t.tag COLLATE NOCASE AS tag
FROM note_tags t JOIN note_files f ON f.id = t.file_id JOIN note_folders d ON d.id = f.folder_id;

CREATE TEMP VIEW properties AS
SELECT d.path AS folder, f.path, p.line, '["public", "personal", "secret", "comment"]' ->> p.level AS level,
       p.key, p.value
FROM note_properties p JOIN note_files f ON f.id = p.file_id JOIN note_folders d ON d.id = f.folder_id;

CREATE TEMP VIEW tasks AS
SELECT d.path AS folder, f.path, t.line, '["public", "personal", "secret", "comment"]' ->> t.level AS level,
       t.state, t.text, t.due
FROM note_tasks t JOIN note_files f ON f.id = t.file_id JOIN note_folders d ON d.id = f.folder_id;

CREATE TEMP VIEW terms AS
SELECT term, notes AS chunks, memories FROM term_counts;

CREATE TEMP VIEW memories AS
SELECT uid AS id, kind, category, text, tags, (SELECT name FROM projects WHERE key = project_key) AS project,
       session, speaker,
       datetime(time, 'unixepoch', 'localtime') AS time,
       importance, pinned, blocked, useless_in_a_row >= 3 AS muted, useful, useless, merges, recalls, prompt, reply, rule,
       datetime(first_said_at, 'unixepoch', 'localtime') AS first_said,
       datetime(changed_at, 'unixepoch', 'localtime') AS changed,
       (SELECT group_concat(newer_uid, ' ') FROM amendments WHERE older_uid = uid) AS amended_by
FROM memory_items WHERE replaced_by IS NULL;

CREATE TEMP VIEW origins AS
SELECT m.uid AS memory, o.value ->> 0 AS session,
       (SELECT name FROM projects WHERE projects.key = o.value ->> 1) AS project,
       datetime(o.value ->> 2, 'unixepoch', 'localtime') AS time, o.value ->> 4 AS agent
FROM memory_items m, json_each(m.origins) o WHERE m.replaced_by IS NULL;

CREATE TEMP VIEW history AS
SELECT uid AS id, replaced_by, text, datetime(time, 'unixepoch', 'localtime') AS time
FROM memory_items WHERE replaced_by IS NOT NULL;

CREATE TEMP VIEW recalls AS
SELECT datetime(e.time, 'unixepoch', 'localtime') AS time, e.session,
       iif(e.automatic, 'automatic', 'tool') AS way, e.confidence, i.memory_uid AS memory, i.place AS note,
       i.score,
       (SELECT json_group_array(iif(type = 'object', value ->> 'text', value)) FROM json_each(i.reasons)) AS reasons
FROM recall_events e JOIN recall_items i ON i.event_id = e.id;

CREATE TEMP VIEW prompts AS
SELECT datetime(time, 'unixepoch', 'localtime') AS time, session,
       (SELECT count(*) FROM recall_items WHERE event_id = id) AS given, confidence, why_silent ->> 'text' AS why_silent
FROM recall_events WHERE automatic;
