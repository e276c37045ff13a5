from support.outside import write
from support.stores import everything_readable, filler


def test_compact_gives_back_the_space_and_the_traces_of_deleted_notes(loft, home, vault):
    empty = loft.compact().bytes_after
    paragraphs = filler(4000)
    for number in range(100):
        marker = "" if number % 10 == 0 else f"zqmarker{number}"
        lines = [f"## Part\n\n{text} {marker}" for text in paragraphs[number * 40 : number * 40 + 40]]
        write(vault, f"note {marker or number}{'.public' * (number % 25 == 1)}.md", "\n\n".join(lines))
    loft.notes.add(vault)
    assert loft.recall(f"{paragraphs[45]} zqmarker1", session="talk").hits
    full = loft.compact().bytes_after
    for path in vault.glob("*zqmarker*"):
        path.unlink()
    loft.sync()
    assert b"zqmarker" in everything_readable(home)

    compacted = loft.compact()

    assert compacted.bytes_after == (home / "memloft.db").stat().st_size
    assert compacted.bytes_after - empty < 0.16 * (full - empty)
    assert b"zqmarker" not in everything_readable(home)
    assert paragraphs[5] in loft.search(paragraphs[5]).hits[0].text
    write(vault, "new.md", "The ferry leaves at seven.")
    assert loft.sync().embedded == 1
    assert loft.doctor().findings == []
