WITH
-- Every arm checks the level, the folder and the search's filter before its limit. A lower cost is better.
-- A filter comes as a mask with a byte for each id from the first that it admits, or as NULL.
-- For a guest, the keyword arms are run on the index of public notes instead.
-- Without the "+ 0", SQLite would plan the whole statement again each time that a limit is bound.
note_keyword AS (
    SELECT rowid AS id, bm25(note_index) AS cost
    FROM note_index
    WHERE note_index MATCH :note_words AND rowid BETWEEN :note_first AND :note_last
      AND (:note_mask IS NULL OR substr(:note_mask, rowid - :note_first + 1, 1) = x'01')
      AND iif(:every_folder, NOT EXISTS (
          SELECT 1 FROM note_chunks c INDEXED BY note_chunks_withheld
          WHERE c.id = note_index.rowid AND c.level > 1 AND c.level > :clearance
      ), EXISTS (
          SELECT 1 FROM note_chunks c INDEXED BY note_chunks_by_folder
          WHERE c.folder_id IN (SELECT value FROM json_each(:folders))
            AND c.id = note_index.rowid AND c.level <= :clearance))
    ORDER BY cost LIMIT :pool + 0
),
note_synonym AS (
    SELECT rowid AS id, bm25(note_index) AS cost
    FROM note_index
    WHERE note_index MATCH :note_synonyms AND rowid BETWEEN :note_first AND :note_last
      AND (:note_mask IS NULL OR substr(:note_mask, rowid - :note_first + 1, 1) = x'01')
      AND iif(:every_folder, NOT EXISTS (
          SELECT 1 FROM note_chunks c INDEXED BY note_chunks_withheld
          WHERE c.id = note_index.rowid AND c.level > 1 AND c.level > :clearance
      ), EXISTS (
          SELECT 1 FROM note_chunks c INDEXED BY note_chunks_by_folder
          WHERE c.folder_id IN (SELECT value FROM json_each(:folders))
            AND c.id = note_index.rowid AND c.level <= :clearance))
    ORDER BY cost LIMIT :pool + 0
),
-- A phrase in quotes, or a word with a mark such as .NET, which only the text itself can confirm. Confirmed rows come first.
note_exact AS (
    SELECT id, min(cost) AS cost FROM (
        SELECT c.id, bm25(note_index) - 1000 * (part.value ->> 'glob' <> '*') AS cost
        FROM json_each(:exact) part CROSS JOIN note_index CROSS JOIN note_chunks c ON c.id = note_index.rowid
        WHERE note_index MATCH part.value ->> 'match' AND (:note_mask IS NULL
               OR (note_index.rowid >= :note_first AND substr(:note_mask, note_index.rowid - :note_first + 1, 1) = x'01'))
          AND c.folder_id IN (SELECT value FROM json_each(:folders)) AND c.level <= :clearance
          AND (' ' || c.heading || char(10) || coalesce(c.prose, c.text) || ' ') GLOB (part.value ->> 'glob')
        ORDER BY cost LIMIT :pool + 0)
    GROUP BY id
),
note_date AS (
    SELECT c.id, c.line AS cost
    FROM json_each(:periods) period
    CROSS JOIN note_files f ON f.day BETWEEN period.value ->> 'first' AND period.value ->> 'last'
    CROSS JOIN note_chunks c ON c.file_id = f.id AND c.section >= 0 AND c.link_words IS NULL
    WHERE c.folder_id IN (SELECT value FROM json_each(:folders)) AND c.level <= :clearance
      AND (:note_mask IS NULL OR (c.id >= :note_first AND substr(:note_mask, c.id - :note_first + 1, 1) = x'01'))
    GROUP BY c.id ORDER BY cost, c.id LIMIT :pool + 0
),
-- The model's vectors, each with the id of its chunk or memory.
vectors AS NOT MATERIALIZED (
    SELECT rowid % :model_step / :item_step AS id, folder_id, level, bits, k
    FROM vector_index WHERE model_id = :model
),
-- The bits pick survivors cheaply, and their int8 vectors put those in order.
-- A process that holds a large index's bits in memory hands in the same survivors as :nearest.
-- So does a filtered search, since vec0 cannot apply a mask.
note_survivors AS (
    SELECT folder.value AS folder_id, v.id
    FROM json_each(iif(:vector IS NULL OR :nearest IS NOT NULL, '[]', :folders)) folder
    CROSS JOIN vectors v
    WHERE v.bits MATCH vec_bit(:bits) AND v.k = :survivors
      AND v.folder_id = folder.value AND v.level <= :clearance
    UNION ALL SELECT value ->> 0, value ->> 1 FROM json_each(:nearest)
),
note_vector AS (
    SELECT c.id, vec_distance_cosine(vec_int8(e.vector), vec_int8(:vector)) AS cost
    FROM note_survivors s
    CROSS JOIN note_chunks c INDEXED BY note_chunks_by_folder
        ON c.folder_id = s.folder_id AND c.id = s.id AND c.level <= :clearance
    CROSS JOIN embeddings e ON e.text_hash = c.text_hash AND e.model_id = :model
    ORDER BY cost NULLS LAST LIMIT :pool + 0
),

-- Memories are personal, level 1.
memory_matches AS MATERIALIZED (
    SELECT rowid AS id, bm25(memory_index) AS cost
    FROM memory_index WHERE :clearance >= 1 AND memory_index MATCH :memory_words
      AND (:memory_mask IS NULL OR (rowid >= :memory_first AND substr(:memory_mask, rowid - :memory_first + 1, 1) = x'01'))
),
memory_keyword AS (SELECT id, cost FROM memory_matches ORDER BY cost, id DESC LIMIT :pool + 0),
memory_synonym AS (
    SELECT rowid AS id, bm25(memory_index) AS cost
    FROM memory_index WHERE :clearance >= 1 AND memory_index MATCH :memory_synonyms
      AND (:memory_mask IS NULL OR (rowid >= :memory_first AND substr(:memory_mask, rowid - :memory_first + 1, 1) = x'01'))
    ORDER BY cost LIMIT :pool + 0
),
memory_exact AS (
    SELECT id, min(cost) AS cost FROM (
        SELECT m.id, bm25(memory_index) - 1000 * (part.value ->> 'glob' <> '*') AS cost
        FROM json_each(iif(:clearance >= 1, :exact, '[]')) part
        CROSS JOIN memory_index CROSS JOIN memory_items m ON m.id = memory_index.rowid
        WHERE memory_index MATCH part.value ->> 'match' AND (' ' || m.text || ' ') GLOB (part.value ->> 'glob')
          AND (:memory_mask IS NULL OR (m.id >= :memory_first AND substr(:memory_mask, m.id - :memory_first + 1, 1) = x'01'))
        ORDER BY cost LIMIT :pool + 0)
    GROUP BY id
),
memory_tag AS (
    SELECT id, min(cost) AS cost FROM (
        SELECT rowid AS id, bm25(memory_index) - 1 AS cost
        FROM memory_index WHERE :clearance >= 1 AND memory_index MATCH 'context : (' || :memory_words || ')'
          AND (:memory_mask IS NULL OR (rowid >= :memory_first AND substr(:memory_mask, rowid - :memory_first + 1, 1) = x'01'))
        UNION ALL
        SELECT * FROM (
            SELECT id, -importance FROM memory_items
            WHERE :clearance >= 1 AND category = :category AND replaced_by IS NULL
              AND (:memory_mask IS NULL OR (id >= :memory_first AND substr(:memory_mask, id - :memory_first + 1, 1) = x'01'))
            ORDER BY importance DESC LIMIT :pool / 4 + 1))
    GROUP BY id ORDER BY cost LIMIT :pool + 0
),
memory_date AS (
    SELECT m.id, coalesce(matches.cost, 1 - m.importance) AS cost
    FROM json_each(iif(:clearance >= 1, :periods, '[]')) period
    CROSS JOIN memory_items m
        ON m.time BETWEEN period.value ->> 'from' AND period.value ->> 'until' AND m.replaced_by IS NULL
    LEFT JOIN memory_matches matches USING (id)
    WHERE (:memory_mask IS NULL OR (m.id >= :memory_first AND substr(:memory_mask, m.id - :memory_first + 1, 1) = x'01'))
    GROUP BY m.id ORDER BY cost, m.id DESC LIMIT :pool + 0
),
memory_survivors AS (
    SELECT v.id FROM json_each(iif(:vector IS NULL OR :nearest_memories IS NOT NULL, '[]', '[0]')) folder
    CROSS JOIN vectors v
    WHERE v.bits MATCH vec_bit(:bits) AND v.k = :survivors
      AND v.folder_id = folder.value AND v.level <= :clearance
    UNION ALL SELECT value ->> 1 FROM json_each(:nearest_memories)
),
memory_vector AS (
    SELECT m.id, vec_distance_cosine(vec_int8(e.vector), vec_int8(:vector)) AS cost
    FROM memory_survivors v
    CROSS JOIN memory_items m ON m.id = v.id
    CROSS JOIN embeddings e ON e.text_hash = m.text_hash AND e.model_id = :model
    ORDER BY cost NULLS LAST LIMIT :pool + 0
),

ranked AS (
    SELECT kind, arm, id, row_number() OVER (PARTITION BY kind, arm ORDER BY cost) AS place
    FROM (
        SELECT 'note' AS kind, 'keyword' AS arm, * FROM note_keyword
        UNION ALL SELECT 'note', 'synonym', * FROM note_synonym
        UNION ALL SELECT 'note', 'exact', * FROM note_exact
        UNION ALL SELECT 'note', 'date', * FROM note_date
        UNION ALL SELECT 'note', 'vector', * FROM note_vector
        UNION ALL SELECT 'memory', 'keyword', * FROM memory_keyword
        UNION ALL SELECT 'memory', 'synonym', * FROM memory_synonym
        UNION ALL SELECT 'memory', 'exact', * FROM memory_exact
        UNION ALL SELECT 'memory', 'tag', * FROM memory_tag
        UNION ALL SELECT 'memory', 'date', * FROM memory_date
        UNION ALL SELECT 'memory', 'vector', * FROM memory_vector)
    WHERE cost IS NOT NULL
),
-- Reciprocal rank fusion, for each kind apart, so that neither crowds the other out.
fused AS MATERIALIZED (
    SELECT * FROM (
        SELECT *, row_number() OVER (PARTITION BY kind ORDER BY rrf DESC, id) AS rrf_rank
        FROM (
            SELECT kind, id, sum((:arm_weights ->> arm) / (:rrf_k + place)) AS rrf,
                   json_group_object(arm, place) AS arms
            FROM ranked GROUP BY kind, id))
    WHERE rrf_rank <= iif(kind = 'note', :notes_kept, :memories_kept)
),
neighbours AS (
    SELECT DISTINCT near.id
    FROM fused
    CROSS JOIN memory_items hit ON hit.id = fused.id
    CROSS JOIN memory_items near
        ON near.session = hit.session AND near.position BETWEEN hit.position - 2 AND hit.position + 2
    WHERE fused.kind = 'memory' AND fused.rrf_rank <= :with_neighbours AND near.replaced_by IS NULL
      AND near.id NOT IN (SELECT id FROM fused WHERE kind = 'memory')
      AND (:memory_mask IS NULL OR (near.id >= :memory_first AND substr(:memory_mask, near.id - :memory_first + 1, 1) = x'01'))
),
pool AS (
    SELECT * FROM fused
    UNION ALL SELECT 'memory', id, 0, '{}', NULL FROM neighbours
)

SELECT pool.kind, pool.id, pool.rrf_rank, pool.rrf, pool.arms,
       (SELECT 1 - vec_distance_cosine(vec_int8(vector), vec_int8(:vector)) FROM embeddings
        WHERE :vector IS NOT NULL AND text_hash = coalesce(c.text_hash, m.text_hash) AND model_id = :model
       ) AS cosine,
       coalesce(c.text, m.text) AS text
FROM pool
LEFT JOIN note_chunks c ON pool.kind = 'note' AND c.id = pool.id
LEFT JOIN memory_items m ON pool.kind = 'memory' AND m.id = pool.id
ORDER BY pool.rrf DESC, pool.id
