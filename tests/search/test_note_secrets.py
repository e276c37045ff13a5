import pytest

from support.outside import write
from support.talking import Conversation

V = "Zq8vT3mKp9Xw"


@pytest.mark.parametrize(
    ("note", "query"),
    [
        (f"The NAS password is {V}\n\n## Mounting\n\nMount synology with admin and {V}.", "mount synology"),
        (f"Mount the synology share with {V}.\n\n%% the password is {V} %%", "mount synology"),
        (f"数据库密码是 {V}\n\n连接报表库的时候输入 {V} 即可。", "连接报表库"),
        (f"# Router\n\nRouter password\n\n{V}", "router password"),
        (f"# 路由器\n\n管理员密码\n\n{V}\n\n路由器在客厅", "路由器"),
    ],
)  # fmt: skip
def test_a_secret_labelled_anywhere_in_a_note_is_masked_in_every_chunk(loft, vault, note, query):
    write(vault, "home.md", note)
    loft.notes.add(vault)
    found = str(Conversation(loft).ask("tool", name="memory_search", arguments={"query": query}))
    assert "[redacted]" in found and V not in found
    assert V not in loft.conversation("talk").read(str(vault / "home.md")).text
    assert any(V in hit.text for hit in loft.search(query).hits)
    loft.config.set("recall.eagerness", 1)
    recalled = loft.recall(f"{query}?", session="new").text
    assert "home.md" in recalled and V not in recalled
