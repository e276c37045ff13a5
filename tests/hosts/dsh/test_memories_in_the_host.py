"""Memories, as the model in the real host sees them: two hosts in two workspaces share one store."""

import re
from contextlib import closing

import pytest

from hosts.dsh.dsh import Installation, wait_for
from hosts.dsh.scripted_model import Call


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    with closing(Installation(tmp_path_factory.mktemp("memories"), "sdk")) as installation:
        notes = installation.workspace("notes")
        (notes / "secret.md").write_text("The Lapwing acquisition closes on 14 March.")
        (notes / "plans.md").write_text("The Dunlin migration starts on 2 April.")
        installation.configure(roots=[str(notes)], shareSecretNotes=True)
        with installation.running("shop") as shop, installation.running("blog") as blog:
            yield shop, blog


def search(host, session, query):
    return host.turn(session, "Search.", Call("memory_search", {"query": query})).tool_result


def stored(host, session):
    """The command waits for the host's captures, and would count any that failed."""
    assert "not stored yet" not in host.command(session, "/memory")["text"]


def test_typed_and_saved_facts_reach_another_workspace_until_forgotten(hosts):
    shop, blog = hosts
    ask_typed = "Which host does our Osprey billing database run on?"
    ask_saved = "我的咖啡豆是在哪家店买的？"
    fact = "用户的咖啡豆都在青柠巷烘焙坊买"
    shop.turn("typed", "Our Osprey billing database runs on the host pg-tallinn-04.", "Understood.")
    saving = shop.turn(
        "saved", "记住：我的咖啡豆都在青柠巷烘焙坊买。", Call("memory", {"action": "save", "text": fact})
    )
    assert not saving.tool_result.startswith("Error")
    stored(shop, "saved")

    ids = []
    for number, (question, answer) in enumerate([(ask_typed, "pg-tallinn-04"), (ask_saved, "青柠巷")]):
        # The model repeats what it was shown, as a real one does; that must leave no second copy.
        turn = blog.turn(f"before-{number}", question, answer)
        [recalled] = [text for text in turn.requests[0].texts if answer in text]
        ids += re.findall(r"#(\w+)", recalled)
    assert len(ids) == 2

    forgetting = [Call("memory", {"action": "forget", "id": f"#{id}"}) for id in ids]
    turn = blog.turn("forget", "Forget about pg-tallinn-04 and 青柠巷烘焙坊.", *forgetting)
    assert not any(result.startswith("Error") for result in turn.requests[-1].tool_results)
    stored(blog, "forget")

    for number, host in enumerate(hosts):
        assert "pg-tallinn-04" not in host.turn(f"after-typed-{number}", ask_typed).sent
        assert "青柠巷" not in host.turn(f"after-saved-{number}", ask_saved).sent
    assert "pg-tallinn-04" not in search(shop, "after-search", "Osprey billing database host")
    assert "青柠巷" not in search(shop, "after-search", "咖啡豆 烘焙坊")


def test_the_final_reply_is_kept_and_the_steps_before_it_are_not(hosts):
    shop, blog = hosts
    reply = (
        "The Heron nightly export failed because the disk quota on vault-17 was full. I raised it to 80 GB."
    )
    step = Call("bash", {"description": "Look", "command": "echo Heron nightly export scratch-5521"})
    shop.turn("reply", "Why did our Heron nightly export fail?", step, reply)
    stored(shop, "reply")
    found = search(blog, "reply-search", "Heron nightly export")
    assert "vault-17" in found and "memory:#" in found
    assert "scratch-5521" not in found and "runtime context" not in found


def test_a_conversation_with_memory_off_leaves_nothing(hosts):
    shop, blog = hosts
    shop.turn("off", "Hello.")
    assert shop.command("off", "/memory off")["kind"] == "success"
    shop.turn("off", "Our Plover warehouse is in the town of Viljandi.")
    assert shop.command("off", "/memory on")["kind"] == "success"
    shop.turn("off", "Our Plover warehouse opens at 06:45 on weekdays.")
    stored(shop, "off")
    found = search(blog, "off-search", "Plover warehouse")
    assert "06:45" in found and "Viljandi" not in found


@pytest.mark.parametrize(("topic", "kept"), [("Dunlin migration", True), ("Lapwing acquisition", False)])
def test_the_answer_after_a_subagent_is_kept_unless_it_read_a_secret(hosts, topic, kept):
    shop, blog = hosts
    session, task = topic.split()[0], f"Find the date of the {topic}."
    answer = f"The {topic} is on schedule, and its contract is in the binder {session}-3318."
    child = shop.model.expect(task, Call("memory_search", {"query": topic}))
    delegate = Call("subagent", {"description": "Look", "prompt": task})
    turn = shop.turn(
        session, f"Have a subagent research my next deadline, part {kept}.", delegate, "Started.", answer
    )
    wait_for(lambda: len(turn.requests) == 3)
    assert topic in child[-1].tool_results[0]
    shop.turn(session, "Thanks.")
    stored(shop, session)
    assert (f"{session}-3318" in search(blog, f"{session}-search", f"{topic} contract binder")) is kept


def test_an_unknown_action_gets_an_error_that_lists_the_real_ones(hosts):
    result = hosts[0].turn("bad", "Try it.", Call("memory", {"action": "remember", "text": "x"})).tool_result
    assert result.startswith("Error") and "save" in result and "forget" in result
