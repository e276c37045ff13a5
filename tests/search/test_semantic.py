"""The real multilingual model, from the command that turns it on to a recall."""

import json

import pytest

from embeddings.models.fixtures import multilingual_models_dir  # noqa: F401
from support.outside import Served, run, write

NOTES = {
    "health.md": "I am allergic to peanuts.",
    "bike.md": "The bicycle needs a new chain before spring.",
    "tax.md": "The tax return is due at the end of May.",
    "travel.md": "我的护照放在书房的抽屉里。",
    "garden.md": "阳台上的番茄每天早上浇水。",
}


@pytest.fixture
def home_with_model(home, request):
    home.mkdir(mode=0o700)
    (home / "models").symlink_to(request.getfixturevalue("multilingual_models_dir"))
    return home


def test_one_command_lets_each_language_find_the_other(home_with_model, loft, vault):
    for name, text in NOTES.items():
        write(vault, name, text)
    loft.notes.add(vault)

    assert "Using multilingual" in run(home_with_model, "model", "use", "multilingual").stdout
    listed = json.loads(run(home_with_model, "model", "list", "--json").stdout)
    assert [model["name"] for model in listed if model["inUse"]] == ["multilingual"]
    with Served(home_with_model) as served:
        served.call("sync")
        for query, name in (("我对什么食物过敏", "health.md"), ("Where is my passport?", "travel.md")):
            assert served.call("search", query=query)["hits"][0]["path"].endswith(name)
        explained = served.call("explain", query="我对什么食物过敏")
        assert (explained["model"], explained["candidates"][0]["cosine"] > 0.5) == ("multilingual", True)
        assert "peanuts" in served.call("recall", prompt="我对什么食物过敏？", session="a")["text"]
        saved = served.call("save", text="My daughter plays the violin")
        assert served.call("search", query="我女儿会什么乐器")["hits"][0]["id"] == saved["id"]
