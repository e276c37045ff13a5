-- What a filter admits, for a search without words. The masks are those of candidates.sql.
SELECT kind, id FROM (
    SELECT 'note' AS kind, opening AS id, time, path FROM (
        SELECT coalesce(unixepoch(f.day, 'utc'), f.mtime_ns / 1e9) AS time, f.real_path AS path, (
            SELECT c.id FROM note_chunks c
            WHERE c.file_id = f.id AND (:note_mask IS NULL
                   OR (c.id >= :note_first AND substr(:note_mask, c.id - :note_first + 1, 1) = x'01'))
              AND c.level = f.level AND c.link_words IS NULL
            ORDER BY c.section < 0, c.line, c.position, c.id LIMIT 1) AS opening
        FROM note_files f
        WHERE f.folder_id IN (SELECT value FROM json_each(:folders)) AND f.level <= :clearance)
    WHERE opening IS NOT NULL GROUP BY path
    UNION ALL
    SELECT 'memory', id, time, '' FROM memory_items
    WHERE :clearance >= 1 AND replaced_by IS NULL
      AND (:memory_mask IS NULL OR (id >= :memory_first AND substr(:memory_mask, id - :memory_first + 1, 1) = x'01')))
ORDER BY time DESC, path, id DESC LIMIT :limit
