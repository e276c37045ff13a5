import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hosts.dsh.host_logs import LONG_AGO, Log
from memloft.api.safety import Backups
from memloft.api.transfer import backfill, export, import_bytes
from memloft.doors.rpc.methods import call
from memloft.errors import InputError
from support.outside import run, write
from support.pool import json_values, stored, texts

OSPREY = "Our Osprey billing database runs on the host pg-tallinn-04."
KESTREL = "The Kestrel service deploys from the release branch every Friday."
COFFEE = "我的咖啡豆都在青柠巷烘焙坊买。"
QUESTION, ANSWER = "Why does the Heron build fail on Arm?", "Its linker needs the flag -mno-outline-atomics."
every_format = pytest.mark.parametrize("version", [0, 3, 4])


@pytest.fixture
def sessions(tmp_path):
    (tmp_path / "dsh-home" / "sessions").mkdir(parents=True)
    return tmp_path / "dsh-home" / "sessions"


def capture_live(loft, log):
    for message in log.said:
        call(loft, "capture", message)


def months_pass(engine, monkeypatch):
    later = time.time() + 200 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    engine.keep_house()


def repetitive_logs():
    first = Log("a").turn(OSPREY).turn(QUESTION, ANSWER).turn("The staging port is 5432.")
    second = Log("b", now=first.now).turn(OSPREY).turn("The staging port is 5433.").turn(OSPREY)
    return first, second


@pytest.mark.parametrize(("version", "compressed"), [(0, True), (3, True), (4, True), (4, False)])
def test_a_log_gives_what_live_capture_would_have(engine, other, other_loft, sessions, version, compressed):
    log = (
        Log("a", version).turn(COFFEE).turn("thanks").turn(f"Deploy Kestrel with the token ghp_{'a1B2' * 9}")
    )
    log.prompt(QUESTION).recall("- /notes/arm.md:3 — Sanderling").call("bash", {}).add("future/event").reply(
        ANSWER
    )
    log.write(sessions, compressed)
    report = backfill(engine)
    capture_live(other_loft, log)

    def essence(engine):
        return [
            (m.text, m.time, m.session, bool(m.project_key), m.category, m.position) for m in stored(engine)
        ]

    assert essence(engine) == essence(other)
    assert (report.conversations, report.turns, report.offered, report.added) == (1, 4, 4, 3)
    assert texts(engine)[0] == COFFEE
    assert ANSWER in texts(engine)[2]
    assert "ghp_" not in repr(stored(engine))


def test_a_dry_run_changes_nothing_and_only_a_run_with_work_takes_a_backup(engine, sessions):
    Log("a").turn(OSPREY).write(sessions)
    assert backfill(engine, dry_run=True).offered == 1
    assert (stored(engine), Backups(engine).list()) == ([], [])
    assert [backfill(engine).offered for _ in range(2)] == [1, 0]
    assert len(Backups(engine).list()) == 1


@pytest.mark.parametrize("first_time", ["live", "back-filled"])
@pytest.mark.parametrize("since", ["at once", "months later", "in a store made from an export"])
def test_no_turn_is_stored_or_counted_twice(loft, engine, other, sessions, monkeypatch, first_time, since):
    for log in repetitive_logs():
        log.write(sessions)
        capture_live(loft, log) if first_time == "live" else backfill(engine)
    if since == "months later":
        months_pass(engine, monkeypatch)
    elif since != "at once":
        import_bytes(other, "".join(export(engine, "jsonl")).encode())
        engine = other
    before = stored(engine)
    assert max(memory.merges for memory in before) == 2
    report = backfill(engine)
    assert (report.already_seen, report.offered) == (6, 0)
    assert stored(engine) == before


@pytest.mark.parametrize("first_time", ["live", "back-filled"])
@pytest.mark.parametrize(("everywhere", "brought_back"), [(False, []), (True, [OSPREY])])
def test_cleared_talk_stays_out_unless_the_record_of_it_went_too(
    loft, engine, sessions, first_time, everywhere, brought_back
):
    log = Log("a").turn(OSPREY)
    log.write(sessions)
    capture_live(loft, log) if first_time == "live" else backfill(engine)
    assert loft.memories.clear(everywhere=everywhere).count == 1
    backfill(engine)
    assert texts(engine) == brought_back


def test_a_reply_that_never_reached_the_engine_joins_its_prompt(loft, engine, sessions):
    log = Log("a").turn(QUESTION, ANSWER)
    log.write(sessions)
    call(loft, "capture", log.said[0])
    backfill(engine)
    [text] = texts(engine)
    assert QUESTION in text
    assert ANSWER in text


def test_a_turn_said_while_memory_was_paused_stays_out(loft, engine, sessions):
    log = Log("a").turn(OSPREY)
    log.write(sessions)
    loft.config.set("memory.capture", False)
    capture_live(loft, log)
    with pytest.raises(InputError, match="paused"):
        backfill(engine)
    loft.config.set("memory.capture", True)
    assert backfill(engine).offered == 0


def test_an_old_value_found_in_the_logs_does_not_replace_todays(loft, engine, sessions):
    loft.save("The staging port is 6000.")
    Log("a").turn("The staging port is 5432.").write(sessions)
    backfill(engine)
    assert texts(engine) == ["The staging port is 5432.", "The staging port is 6000."]


def test_what_was_forgotten_stays_out_and_takes_no_other_turn_with_it(loft, engine, sessions):
    loft.forget(loft.save(OSPREY).id)
    loft.capture(QUESTION, session="x", role="user")
    loft.forget(loft.capture(ANSWER, session="x", role="assistant"))
    Log("a").turn(OSPREY).turn(QUESTION, ANSWER).turn(KESTREL).write(sessions)
    assert backfill(engine).forgotten == 2
    assert texts(engine) == [KESTREL]


def test_a_forgotten_conversation_stays_out_though_its_log_says_more(loft, engine, sessions):
    loft.capture(COFFEE, session="a", role="user")
    loft.memories.forget_conversation("a")
    Log("a").turn(OSPREY).write(sessions)
    Log("b").turn(KESTREL).write(sessions)
    assert backfill(engine).forgotten == 1
    assert texts(engine) == [KESTREL]


def test_an_aborted_turn_gives_its_prompt_and_a_running_one_waits(engine, sessions):
    log = Log("a").prompt(OSPREY).reply("Then the Dunlin replica in Riga must be", "aborted").prompt(KESTREL)
    log.write(sessions)
    assert backfill(engine).skipped == {"unfinished": 1}
    assert texts(engine) == [OSPREY]
    log.reply().write(sessions)
    backfill(engine)
    assert texts(engine) == [OSPREY, KESTREL]


@every_format
def test_turns_that_saved_or_forgot_are_left_out_but_not_those_that_searched(engine, sessions, version):
    log = Log("a", version).prompt(COFFEE).call("memory", {"action": "Save", "text": COFFEE}).reply()
    log.prompt(OSPREY).call("mcp__memloft__memory", {"action": "forget", "id": "abcd"}).reply()
    log.prompt(QUESTION).add("tool/ptc-dispatch", name="memory", arguments={"action": "forget"}).reply(ANSWER)
    log.prompt(KESTREL).call("memory", {"action": "search"}).call("memory", "nonsense").reply().write(
        sessions
    )
    assert backfill(engine).skipped == {"savedOrForgot": 3}
    assert texts(engine) == [KESTREL]


def test_memory_off_holds_until_memory_on(engine, sessions):
    log = Log("a").command("OFF").turn(OSPREY).command("").turn(COFFEE).command("on").turn(KESTREL)
    log.prompt(QUESTION).command("关闭").reply(ANSWER).write(sessions)
    assert backfill(engine).skipped == {"memoryOff": 3}
    assert texts(engine) == [KESTREL]


@every_format
def test_turns_that_were_shown_a_secret_note_are_left_out(loft, engine, sessions, vault, version):
    write(vault, "work/deal.md", "---\nvisibility: secret\n---\nLapwing closes on 14 March.")
    write(vault, "plans.md", "Dunlin starts on 2 April.")
    loft.notes.add(str(vault))
    loft.sync()
    log = Log("a", version).prompt(OSPREY).recall("- C:\\my notes\\Secret.md:1 — gone since").reply()
    log.prompt(COFFEE).call("memory_search", {}, "1 hit.\n\n/moved/work/deal.md:4\nLapwing").reply()
    log.prompt(QUESTION).call("memory_read", {}, "/moved/work/deal.md, lines 1-4 of 4\n\nLapwing").reply()
    log.prompt(KESTREL).recall(f"- {vault}/plans.md:1 — see secret.md:1 — there").reply().write(sessions)
    assert backfill(engine).skipped == {"shownASecret": 3}
    assert texts(engine) == [KESTREL]


@every_format
def test_a_fork_gives_only_its_own_turns(loft, engine, sessions, version):
    loft.config.set("memory.excludeProjects", ["clinic"])
    parent = Log("a", version, cwd="/projects/clinic").turn(OSPREY)
    parent.write(sessions)
    parent.fork("b").turn(KESTREL).add("session/end-seed").turn(COFFEE).write(sessions)
    report = backfill(engine)
    assert (report.turns, report.skipped) == (3, {"excluded": 1})
    assert texts(engine) == [KESTREL, COFFEE]


def test_a_session_that_moved_into_an_excluded_project_is_left_out_from_there(loft, engine, sessions):
    loft.config.set("memory.excludeProjects", ["clinic"])
    Log("a").turn(OSPREY).add("working-directory/change", cwd="/projects/clinic").turn(KESTREL).write(
        sessions
    )
    backfill(engine)
    assert texts(engine) == [OSPREY]


def test_a_subagents_talk_is_left_out_and_the_answer_that_it_prompts_is_kept(engine, sessions):
    parent = Log("a").prompt(QUESTION)
    parent.subagent("sub").turn(KESTREL).write(sessions)
    parent.reply("OK").add("turn/start").message("Finished.", kind="subagent-settled", senderSessionId="sub")
    parent.reply(ANSWER).add("turn/start").message("A schedule fired.", kind="schedule").reply(OSPREY)
    parent.write(sessions)
    backfill(engine)
    [text] = texts(engine)
    assert ANSWER in text


def test_a_secret_shown_to_a_subagents_subagent_keeps_the_turn_and_its_late_answer_out(engine, sessions):
    parent = Log("a").prompt(QUESTION)
    child = parent.subagent("sub").turn("Find out.")
    child.write(sessions)
    grandchild = parent.subagent("subsub")
    grandchild.header["parentSession"] = "sub"
    grandchild.prompt("Look.").call("memory_search", {}, "1 hit.\n\n/n/secret.md:1\nx").reply().write(
        sessions
    )
    parent.reply("OK").turn(KESTREL)
    parent.add("turn/start").message("Finished.", kind="subagent-settled", senderSessionId="sub").reply(
        ANSWER
    )
    parent.write(sessions)
    assert backfill(engine).skipped == {"shownASecret": 2}
    assert texts(engine) == [KESTREL]


def test_roles_and_exclusions_written_only_in_dshs_configuration_apply(engine, sessions, tmp_path):
    people = {"dm:1": "mine", "dm:2": "guests", "group:3": "groups", "bot:4": "clinics"}
    session_map = write(tmp_path, "map.json", json.dumps({k: {"sessionId": s} for k, s in people.items()}))
    patch = f"- id: memloft\n  config:\n    sessionMap: '{session_map}'\n    ownerIds: ['1', 2]\n    home: !!js x\n"
    write(sessions.parent, "cordis.patch.yml", patch + "    memory:\n      excludeProjects: [clinic]\n")
    Log("mine").turn(OSPREY).write(sessions)
    Log("clinics", cwd="/projects/clinic").turn(COFFEE).write(sessions)
    for session in ("guests", "groups", "unmapped"):
        Log(session).turn(KESTREL).write(sessions)
    assert backfill(engine).skipped == {"notTheOwner": 3, "excluded": 1}
    assert texts(engine) == [OSPREY]

    session_map.unlink()
    with pytest.raises(InputError, match="session map"):
        backfill(engine)


def test_a_full_pool_evicts_nothing_and_the_rest_comes_once_there_is_room(loft, engine, sessions):
    loft.config.set("memory.maxCount", 2)
    Log("a").turn(OSPREY).turn(KESTREL).turn(COFFEE).write(sessions)
    assert backfill(engine).skipped == {"poolFull": 2}
    loft.config.set("memory.maxCount", 10)
    backfill(engine)
    assert texts(engine) == [OSPREY, KESTREL, COFFEE]


def test_an_upgraded_log_is_read_once_and_a_torn_last_frame_is_no_fault(engine, sessions):
    log = Log("a", 3).turn(OSPREY)
    log.write(sessions)
    log.header["version"] = 4
    path = log.turn(KESTREL).prompt(COFFEE).write(sessions)
    path.write_bytes(path.read_bytes()[:-30])
    report = backfill(engine)
    assert (report.conversations, report.problems, texts(engine)) == (1, [], [OSPREY, KESTREL])


def test_a_prompt_over_the_input_limit_gives_its_head_and_tail(engine, sessions):
    Log("a").turn(f"{OSPREY}\n{'x' * 150_000}\n{KESTREL} \ud83d").write(sessions)
    assert backfill(engine).added == 1


def test_bad_logs_are_named_and_the_rest_is_back_filled(loft, engine, home, sessions, monkeypatch):
    Log("good", now=LONG_AGO + 1).turn(OSPREY).write(sessions)
    Log("newer", 5).turn(KESTREL).write(sessions)
    Log("shapeless").turn(KESTREL).add("assistant/message", message=3).write(sessions)
    Log("unmarked", isSeeded=True).turn(KESTREL).write(sessions)
    Log("empty").write(sessions).write_bytes(b"")
    flipped = Log("flipped").turn(KESTREL).write(sessions)
    flipped.write_bytes(flipped.read_bytes()[:400] + b"\0" * 20 + flipped.read_bytes()[420:])
    done = run(home, "backfill", "--json", code=1)
    problems = json.loads(done.stdout)["problems"]
    assert len(problems) == 5
    assert all(
        problem["path"] in done.stderr and "good" not in problem["path"][len(str(sessions)) :]
        for problem in problems
    )
    assert texts(engine) == [OSPREY]

    monkeypatch.setattr("memloft.hosts.dsh.session_logs.MAX_LINE_BYTES", 150)
    assert any("over the limit" in problem.reason for problem in backfill(engine).problems)


def test_progress_counts_conversations_and_a_missing_folder_is_an_error(engine, sessions):
    for log in repetitive_logs():
        log.write(sessions)
    steps = set()
    engine.progress = lambda task, done, total: steps.add((done, total))
    backfill(engine, dry_run=True)
    assert steps == {(0, 2), (1, 2), (2, 2)}
    with pytest.raises(InputError, match="not a folder"):
        backfill(engine, sessions / "missing")


def places_in(value):
    """Every container and key inside a JSON value."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [place for key in keys for place in [(value, key), *places_in(value[key])]]


@given(st.integers(0, 1000), json_values)
def test_any_value_anywhere_in_a_log_is_read_or_reported(engine, sessions, position, junk):
    Log("good").turn(OSPREY).write(sessions)
    log = Log("a", 3).command("on").add("working-directory/change", cwd="/projects/blog")
    path = log.prompt(QUESTION).call("memory_search", {}).reply(ANSWER).write(sessions, compressed=False)
    content = [log.header, *log.events]
    places = places_in(content)
    container, key = places[position % len(places)]
    container[key] = junk
    path.write_text("".join(json.dumps(line) + "\n" for line in content))
    assert backfill(engine, dry_run=True).offered in (1, 2)


@pytest.mark.parametrize(
    ("fact", "news"),
    [
        ("Always run ruff before a commit.", "The release moved to 14 March."),
        ("提交前要先跑测试。", "发布日期改到五月三日了。"),
    ],
)
@pytest.mark.parametrize("was_forgotten", [False, True])
def test_a_turn_that_saved_is_kept_if_it_said_more(loft, engine, sessions, fact, news, was_forgotten):
    if was_forgotten:
        loft.forget(loft.save(fact).id)
    Log("a").prompt(f"{fact} {news}").call("memory", {"action": "save", "text": fact}).reply().write(sessions)
    backfill(engine)
    assert [news in text for text in texts(engine)] == ([] if was_forgotten else [True])
