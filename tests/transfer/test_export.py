import json
import os
import stat

import pytest
from markdown_it import MarkdownIt

from memloft.api.transfer import export
from memloft.errors import InputError
from memloft.memories.memory import StoredMemory
from memloft.transfer.record import Record
from support.outside import run


def test_every_column_of_a_memory_has_a_field_in_the_export():
    derived = {"uid", "text_hash", "first_said_at", "pinned_everywhere", "prompt_states"}
    assert set(StoredMemory.__struct_fields__) - set(Record.__struct_fields__) == derived


def test_json_lines_hold_one_object_a_line_and_nothing_that_steers_a_terminal(loft, engine):
    text = "第一行\n第二行\u2028 \x1b[2J \x9b \u202e end"
    loft.save(text)
    header, line = "".join(export(engine, "jsonl")).splitlines()
    assert json.loads(header)["count"] == 1
    assert json.loads(line)["text"] == text
    assert "第一行" in line
    assert line.isprintable()


def test_markdown_groups_by_category_and_shows_history_under_its_memory(loft, engine):
    old = loft.save("I prefer tabs.", tags=["preference"])
    loft.memories.pin(loft.save("I prefer spaces.", tags=["preference"], replaces=old.id).id)
    lines = "".join(export(engine, "markdown")).splitlines()
    assert lines[2:5] == ["## Preference", "", "- I prefer spaces."]
    assert lines[5].endswith("tags preference · pinned")
    assert lines[6].startswith("  - Earlier (")
    assert lines[6].endswith("I prefer tabs.")


def test_markup_in_a_memory_stays_text_in_markdown(loft, engine):
    written = ["![x](http://a.test/x.png) <script>1</script>", "# title", "1. *one* _two_ a_b", "===", "```"]
    loft.save("\n".join(written))
    tokens = MarkdownIt().parse("".join(export(engine, "markdown")))
    memory = [token for token in tokens if token.type == "inline"][2]
    assert [child.content for child in memory.children if child.type != "hardbreak"] == written


def test_an_unknown_format_is_refused_at_the_call(engine):
    with pytest.raises(InputError, match="jsonl"):
        export(engine, "csv")


def test_the_command_writes_a_private_file_warns_and_replaces_nothing_unasked(loft, home, tmp_path):
    loft.save("The office is in Tartu.")
    file = tmp_path / "out.md"
    file.write_text("mine")
    file.chmod(0o644)
    assert "--force" in run(home, "export", file, code=2).stderr
    assert file.read_text() == "mine"

    assert "plaintext" in run(home, "export", file, "--force").stderr
    assert "- The office is in Tartu." in file.read_text("utf-8")
    assert os.name == "nt" or stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "part of the store" in run(home, "export", home / "key.bin", "--force", code=2).stderr


def test_an_export_can_be_piped_into_another_store(loft, home, other_loft, tmp_path):
    saved = loft.save("办公室在塔尔图。")
    exported = run(home, "export")
    assert "plaintext" in exported.stderr
    report = run(tmp_path / "other-home", "import", "-", "--json", input=exported.stdout)
    assert json.loads(report.stdout)["added"] == 1
    assert other_loft.memories.show(saved.id).text == "办公室在塔尔图。"
