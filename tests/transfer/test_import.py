import contextlib
import json
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs

from memloft.api.safety import Backups
from memloft.api.transfer import export, import_bytes, import_path
from memloft.errors import InputError
from memloft.transfer import reading
from memloft.transfer.record import Record
from support.outside import git
from support.pool import json_values, lines, stored, texts

TOKEN = "ghp_" + "a1B2" * 9
FINE = {"text": "The office is in Tartu."}


def exported(engine):
    return "".join(export(engine, "jsonl")).encode()


def comparable(engine):
    """An export gives times to the microsecond."""
    times = ("time", "first_said_at", "stored_at", "changed_at")
    return [
        structs.replace(
            memory,
            id=None,
            origins=[structs.replace(origin, time=round(origin.time, 6)) for origin in memory.origins],
            **{name: round(getattr(memory, name), 6) for name in times},
        )
        for memory in stored(engine)
    ]


def test_projects_origins_and_links_come_along_and_a_clone_elsewhere_is_the_same_project(
    loft, engine, other_loft, other, alpha, beta
):
    for folder in (alpha, beta):
        git(folder, "remote", "add", "origin", "https://git.example/team/shop")
    for session, port in (("a", 8080), ("b", 8080), ("c", 9090)):
        loft.capture(f"The staging port is {port}", session=session, role="user", cwd=alpha)
    import_bytes(other, exported(engine))
    assert other_loft.memories.list(project=beta) == loft.memories.list()
    assert [(len(m.origins), len(m.amended_by)) for m in other_loft.memories.list()] == [(1, 0), (2, 1)]


def test_a_lived_in_store_comes_back_column_for_column(loft, engine, other_loft, other, tmp_path):
    first = loft.save("The staging port is 5432.", tags=["db", "环境"], cwd=str(tmp_path))
    second = loft.save("The staging port is 5433.", replaces=first.id)
    port = loft.save("The staging port is 6000.", replaces=second.id)
    loft.memories.pin(port.id)
    tea = loft.save("我喝乌龙茶，不加糖。")
    loft.memories.edit(tea.id, text="我喝普洱茶，不加糖。", category="plan")
    loft.memories.block(tea.id)
    for verdict in ("useful", "useless", "useless"):
        loft.memories.feedback(tea.id, verdict)
    loft.capture("Our Osprey database runs on pg-tallinn-04.", session="s", role="user", speaker="Ann")
    loft.capture("Why does the Heron build fail on Arm?", session="t", role="user")
    loft.capture("Its linker needs the flag -mno-outline-atomics.", session="t", role="assistant")

    report = import_bytes(other, exported(engine))
    assert (report.read, report.added, report.history, report.masked, report.warnings) == (7, 4, 3, 0, [])
    assert comparable(other) == comparable(engine)
    assert other_loft.search("staging port").hits[0].id == port.id

    again = import_bytes(other, exported(engine))
    assert (again.already_present, again.added, again.history) == (7, 0, 0)
    assert comparable(other) == comparable(engine)


def test_only_an_import_that_changes_something_takes_a_backup_and_a_dry_run_changes_nothing(engine):
    dry = import_bytes(engine, lines(FINE), dry_run=True)
    assert (stored(engine), Backups(engine).list()) == ([], [])
    assert import_bytes(engine, lines(FINE)) == structs.replace(dry, dry_run=False)
    assert import_bytes(engine, lines(FINE)).already_present == 1
    assert [backup.reason for backup in Backups(engine).list()] == ["import"]


def test_a_line_with_only_text_is_a_saved_memory_with_a_category(engine):
    import_bytes(engine, lines({"text": "I prefer dark themes."}))
    [memory] = stored(engine)
    assert (memory.kind, memory.category) == ("saved", "preference")


def test_numbers_may_be_written_as_a_data_frame_writes_them(engine):
    import_bytes(engine, lines(FINE | {"useful": 2.0, "importance": "0.5"}))
    assert [(memory.useful, memory.importance) for memory in stored(engine)] == [(2, 0.5)]


def test_importing_again_undoes_nothing_done_here_since(loft, engine):
    data = lines({"id": "aaaaaaaa", "text": "Tea at four.", "time": "2024-01-01", "pinned": True}, FINE)
    import_bytes(engine, data)
    for memory in stored(engine):
        loft.memories.edit(memory.uid, text=f"No longer: {memory.text}")
    loft.memories.pin("aaaaaaaa", False)
    before = stored(engine)
    assert import_bytes(engine, data).already_present == 2
    assert stored(engine) == before


def test_a_later_export_brings_the_corrections_made_since(loft, engine, other_loft, other):
    port, tea = loft.save("The port is 5432."), loft.save("I drink oolong.")
    import_bytes(other, exported(engine))
    time.sleep(0.002)
    loft.save("The port is 5433.", replaces=port.id)
    loft.memories.edit(tea.id, text="I drink sencha.")
    assert import_bytes(other, exported(engine)).updated == 2
    assert comparable(other) == comparable(engine)


def test_a_text_that_is_here_under_another_id_is_not_doubled_and_gains_the_history(loft, engine):
    saved = loft.save(FINE["text"])
    earlier = {"id": "bbbbbbbb", "text": "The office is in Riga.", "replacedBy": "aaaaaaaa"}
    report = import_bytes(engine, lines(earlier, {"id": "aaaaaaaa", **FINE}))
    assert (report.added, report.already_present, report.history) == (0, 1, 1)
    assert [old.text for old in loft.memories.show(saved.id).history] == ["The office is in Riga."]


def test_an_id_that_another_memory_holds_overwrites_nothing(engine):
    import_bytes(engine, lines({"id": "00000001", "storedAt": "2024-01-01", **FINE}))
    clash = lines({"id": "00000001", "text": "The depot is in Riga."})
    assert [import_bytes(engine, clash).added for _ in range(2)] == [1, 0]
    assert texts(engine) == [FINE["text"], "The depot is in Riga."]


def test_what_was_forgotten_stays_out_with_its_history(loft, engine):
    old = loft.save("My locker is number 12.")
    new = loft.save("My locker is number 47.", replaces=old.id)
    loft.save(FINE["text"])
    data = exported(engine)
    loft.forget(new.id)
    report = import_bytes(engine, data)
    assert (report.forgotten, report.already_present) == (2, 1)
    assert [memory.text for memory in stored(engine)] == [FINE["text"]]


def test_a_forgotten_memory_stays_out_in_the_words_it_had_before_a_merge(loft, engine):
    loft.save("The locker code at the climbing gym is 4471")
    data = exported(engine)
    merged = loft.save("The locker code at the big climbing gym is 4471")
    assert merged.outcome == "merged"
    loft.forget(merged.id)
    assert (import_bytes(engine, data).forgotten, stored(engine)) == (1, [])


def test_a_forgotten_conversation_stays_out_up_to_when_it_was_forgotten(loft, engine):
    loft.capture("My locker is number 12.", session="talk", role="user")
    loft.memories.forget_conversation("talk")
    earlier = {"text": "I climb on Tuesdays", "session": "talk", "time": "2024-01-01"}
    report = import_bytes(engine, lines(earlier, FINE | {"session": "talk", "time": "2999-01-01"}))
    assert (report.forgotten, report.added) == (1, 1)


def test_secrets_are_masked_in_every_field_that_holds_words(engine):
    record = {"text": f"Use {TOKEN}", "prompt": TOKEN, "speaker": TOKEN, "tags": [TOKEN], "category": "fact"}
    data = lines(record | {"categoryReasons": [f'tag "{TOKEN}"']})
    assert import_bytes(engine, data).masked == 1
    assert TOKEN not in repr(stored(engine))
    assert import_bytes(engine, data).added == 0


def test_an_import_past_the_cap_is_refused_and_evicts_nothing(loft, engine):
    loft.config.set("memory.maxCount", 2)
    loft.save("The depot is in Riga.")
    data = lines(FINE, {"text": "Tea at four."})
    for dry_run in (True, False):
        with pytest.raises(InputError, match=r"memory\.maxCount 3"):
            import_bytes(engine, data, dry_run=dry_run)
    assert texts(engine) == ["The depot is in Riga."]
    assert import_bytes(engine, lines(FINE)).added == 1


def test_an_interruption_while_writing_leaves_nothing(engine):
    def interrupt(task, done, total):
        if (task, done) == ("Importing", 2):
            raise KeyboardInterrupt

    engine.progress = interrupt
    with pytest.raises(KeyboardInterrupt):
        import_bytes(engine, lines(*({"text": f"Fact number {n}."} for n in range(3))))
    assert stored(engine) == []


def test_a_file_that_cannot_be_imported_names_the_cause_and_adds_nothing(engine):
    a, b = {"id": "aaaaaaaa", "text": "a"}, {"id": "bbbbbbbb", "text": "b"}
    causes = {
        b'{"text": "cut sho': "line 2 is not JSON",
        b"[" * 100_000: "line 2 is nested too deeply",
        b"[\n": "indented JSON",
        b" x" * 200_000: "line 2 is over the limit of 200,000 characters",
        b"{}\n" * 200_000: "over the limit of 200,000 lines",
        '{"text": "乌龙茶"}'.encode("gbk"): "Save it as UTF-8",
        lines({"text": " "}): "line 2: The text is empty",
        lines({"text": "x" * 10_001}): "the limit is 10,000",
        lines({"text": "a", "tag": "b"}): "unknown field `tag`",
        lines({"text": "a", "time": "03/04/2024"}): "not ISO 8601",
        lines({"text": "a", "importance": float("nan")}): "importance",
        lines({"text": "a", "category": "gossip"}): "not a category",
        lines({"format": "memloft", "version": 2}): "Upgrade memloft",
        lines({"format": "dsh-memory"}): "Give its folder",
        lines(a, a | {"text": "c"}): "Two different memories",
        lines(a | {"replacedBy": b["id"]}): "neither in the file nor in the store",
        lines(a | {"replacedBy": b["id"]}, b | {"replacedBy": a["id"]}): "circle",
    }
    for data, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            import_bytes(engine, lines(FINE) + data)
    for data, cause in {b"": "empty", b"# Memories\n": "Markdown"}.items():
        with pytest.raises(InputError, match=cause):
            import_bytes(engine, data)
    assert stored(engine) == []


def test_a_missing_or_oversized_file_is_refused_unread(engine, tmp_path):
    with pytest.raises(InputError, match="Cannot read"):
        import_path(engine, tmp_path / "big.jsonl")
    with (tmp_path / "big.jsonl").open("wb") as file:
        file.truncate(reading.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="128 MB"):
        import_path(engine, tmp_path / "big.jsonl")


def test_an_export_that_lost_its_last_lines_is_imported_with_a_warning(engine):
    report = import_bytes(engine, lines({"format": "memloft", "version": 1, "count": 5}, FINE))
    assert report.added == 1
    assert "cut short" in report.warnings[0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_file_saved_again_by_an_editor_gives_the_same_memories(engine, encoding, line_end):
    said = ["我喝乌龙茶。\n不加糖 🍵", "Café at\u2028four."]
    records = (json.dumps({"text": text}, ensure_ascii=False) for text in said)
    import_bytes(engine, (line_end * 2).join(records).encode(encoding))
    assert sorted(texts(engine)) == sorted(said)


@settings(max_examples=100)
@given(st.dictionaries(st.sampled_from(Record.__struct_encode_fields__), json_values, max_size=2))
def test_any_value_in_any_field_is_stored_and_exported_or_refused(engine, fields):
    with contextlib.suppress(InputError):
        import_bytes(engine, lines({"text": f"Fact {fields!a}"} | fields))
    assert import_bytes(engine, exported(engine), dry_run=True).already_present == len(stored(engine))


@given(st.integers(0, 150), st.integers(0, 5), st.binary(max_size=6))
def test_damaged_bytes_are_read_or_refused(engine, start, length, noise):
    data = lines(
        {"format": "memloft", "version": 1, "count": 1}, {"id": "aaaaaaaa", "time": "2024-01-01", **FINE}
    )
    with contextlib.suppress(InputError):
        report = import_bytes(engine, data[:start] + noise + data[start + length :], dry_run=True)
        assert report.read == report.added


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(st.none() | st.integers(0, 5), st.integers(0, 3), st.integers(1, 9)), min_size=1, max_size=6
    )
)
def test_history_never_dangles_or_circles_whatever_is_imported_over_what(engine, versions):
    records = [
        {"id": f"{n:08x}", "text": f"Wording {wording}.", "storedAt": "2020-01-01", "time": f"2024-01-0{day}"}
        | ({} if successor is None else {"replacedBy": f"{successor:08x}"})
        for n, (successor, wording, day) in enumerate(versions)
    ]
    try:
        report = import_bytes(engine, lines(*records))
    except InputError:
        return
    assert report.read == report.added + report.history + report.updated + report.already_present
    before = stored(engine)
    successors = {memory.uid: memory.replaced_by for memory in before}
    for uid in successors:
        for _ in successors:
            uid = successors[uid] or uid
        assert successors[uid] is None
    import_bytes(engine, lines(*records))
    assert stored(engine) == before
