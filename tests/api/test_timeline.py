from datetime import date, datetime, time, timedelta

import pytest

from memloft import InputError
from support.outside import write
from support.talking import Conversation

YESTERDAY = date.today() - timedelta(1)
WORK = [
    (3, "a1", "alpha", "Add paging to the orders list", "Paging uses a cursor now."),
    (1, "a2", "alpha", "let's use zustand for the cart", "The cart is in `store.ts` now."),
    (1, "a2", "alpha", "Why does the badge flicker?", "It renders before hydration."),
    (1, "a2", "alpha", "Move the exporter to streams", "Half done: `CsvWriter` still buffers rows."),
    (1, "b1", "beta", "Why is the blog slow?", "Its images are not resized."),
]


@pytest.fixture
def ids(loft, alpha, beta):
    kept = []
    for minute, (days, session, project, prompt, reply) in enumerate(WORK):
        when = datetime.combine(date.today() - timedelta(days), time(9, minute))
        said = {"session": session, "cwd": {"alpha": alpha, "beta": beta}[project], "time": when}
        loft.capture(prompt, role="user", **said)
        kept.append(loft.capture(reply, role="assistant", **said))
    return kept


def ids_of(turns):
    return [turn.id for turn in turns]


@pytest.mark.parametrize(
    "period", ["yesterday", "昨天", str(YESTERDAY), f"{YESTERDAY.month}月{YESTERDAY.day}日"]
)
def test_a_period_gives_its_turns_and_daily_notes(loft, ids, vault, period):
    write(vault, f"{YESTERDAY}.md", "Met the printer about the labels.")
    write(vault, f"{YESTERDAY - timedelta(1)}.md", "Nothing much.")
    loft.notes.add(vault)
    found = loft.timeline(period)
    assert (found.first, found.last, ids_of(found.turns)) == (str(YESTERDAY), str(YESTERDAY), ids[1:])
    assert [note.text for note in found.notes] == ["Met the printer about the labels."]


def test_a_project_narrows_it_and_needs_no_period(loft, ids, alpha, tmp_path):
    assert ids_of(loft.timeline("yesterday", project="beta").turns) == ids[4:]
    assert ids_of(loft.timeline(project="alpha", limit=2).turns) == ids[2:4]
    here = loft.conversation(cwd=alpha)
    assert (ids_of(here.timeline().turns), ids_of(here.timeline(project="*").turns)) == (ids[:4], ids)


def test_a_crowded_period_keeps_how_each_conversation_began_and_ended(loft, ids):
    found = loft.timeline(f"{YESTERDAY - timedelta(2)} to {YESTERDAY}", limit=4)
    assert (ids_of(found.turns), found.more) == ([ids[0], ids[1], ids[3], ids[4]], 1)


@pytest.mark.parametrize(("period", "message"), [("whenever", "names no day"), ("tomorrow", "still to come")])
def test_a_period_that_cannot_be_meant_is_refused(loft, period, message):
    with pytest.raises(InputError, match=message):
        loft.timeline(period)


def test_a_memory_is_read_among_its_turns(loft, ids, alpha):
    passage = loft.conversation().read_memory(ids[2][:6], around=1)
    assert (ids_of(passage.before), passage.memory.id, ids_of(passage.after)) == ([ids[1]], ids[2], [ids[3]])
    saved = loft.save("The invoice prefix is INV", session="a2", cwd=alpha)
    assert ids_of(loft.conversation().read_memory(saved.id).before) == ids[2:4]


def test_a_model_is_given_no_secret_note_and_a_guest_nothing(loft, ids, vault):
    write(vault, f"{YESTERDAY}.md", "---\nlevel: secret\n---\nSaw the doctor.")
    loft.notes.add(vault)
    loft.config.set("shareSecretNotes", True)
    assert len(loft.timeline("yesterday").notes) == 1
    assert loft.conversation("s").timeline("yesterday", for_model=True).notes == []
    guest = loft.conversation("a2", role="guest")
    for call in (guest.timeline, guest.turns, lambda: guest.read_memory(ids[0])):
        with pytest.raises(InputError, match="Only the owner"):
            call()


@pytest.mark.parametrize("order", ["named-turns", "recall-first", "prompt-first"])
def test_each_turn_of_a_conversation_has_what_was_recalled_into_it(loft, order):
    cat = loft.save("My cat is called Miso")
    talk = Conversation(loft, order=order)
    talk.turn("Rename the exporter module", "It is `exporting.py` now.")
    talk.turn("What is my cat called?", "Miso.")
    talk.turn("Why is the upload slow?", "Each chunk opens a new connection.")
    first, second, third = loft.conversation("talk").turns()
    assert ("exporting.py" in first.kept.text, first.recalled, bool(first.why_silent)) == (True, [], True)
    assert ([given.id for given in second.recalled], second.why_silent) == ([cat.id], None)
    assert ("new connection" in third.kept.text, third.recalled) == (True, [])
