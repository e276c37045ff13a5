import pytest

from memloft import InputError

CAT, ASKED = "My cat is called Miso", "What is my cat called?"


def test_a_recall_is_given_again_only_after_a_retraction_or_a_compaction(loft):
    loft.save(CAT)
    talk = loft.conversation("s")
    first = talk.recall(ASKED)
    assert CAT in first.text
    assert [recalled.text for recalled in talk.state().recalled] == [CAT]
    assert talk.recall(ASKED).text == ""
    talk.retract(first.id)
    assert CAT in talk.recall(ASKED).text
    talk.compacted()
    assert CAT in talk.recall(ASKED).text


def test_a_search_can_be_held_to_one_kind(loft, vault):
    (vault / "cat.md").write_text("The cat sleeps on the stairs.")
    loft.notes.add(vault)
    loft.save(CAT)
    for kind in ("note", "memory"):
        assert [hit.kind for hit in loft.conversation().search("cat", kind=kind).hits] == [kind]


def test_a_guest_neither_sees_nor_changes_memories(loft):
    saved = loft.save(CAT)
    loft.recall(ASKED, session="s")
    guest = loft.conversation("s", role="guest")
    assert (guest.role, guest.search("cat").hits, guest.state().recalled) == ("guest", [], [])
    for change in (lambda: guest.forget(saved.id), lambda: guest.set_capture(False)):
        with pytest.raises(InputError, match="Only the owner"):
            change()


def test_a_subagent_switches_capture_for_its_parent(loft):
    loft.conversation("child", parent="s").set_capture(False)
    assert loft.conversation("s").state().why_nothing_is_kept
    assert loft.conversation("s").capture(CAT, role="user") is None


def test_bad_arguments_are_named(loft):
    with pytest.raises(InputError, match="owner, guest"):
        loft.conversation("s", role="user")
    with pytest.raises(InputError, match="'note' or 'memory'"):
        loft.conversation().search("cat", kind="notes")
    with pytest.raises(InputError, match="session"):
        loft.conversation().recall(ASKED)
