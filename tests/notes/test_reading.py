import os

import pytest

from memloft.notes.read import MAX_NOTE_BYTES, SkippedNote, read_text

ENGLISH = "# Café\n\nIt’s open until nine – “usually”.\n"
SIMPLIFIED = "# 会议记录\n\n下周三在上海讨论数据库迁移。\n"
TRADITIONAL = "# 會議記錄\n\n下週三在臺北討論資料庫遷移。\n"


@pytest.fixture
def saved(tmp_path):
    def save(data):
        path = tmp_path / "note.md"
        path.write_bytes(data)
        return path

    return save


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *(
            (text, encoding)
            for text in (ENGLISH, SIMPLIFIED)
            for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
        ),
        (SIMPLIFIED, "gbk"),
        (TRADITIONAL, "gbk"),
        (TRADITIONAL, "big5"),
        ("我对花生过敏\n", "gbk"),
        ("我對花生過敏\n", "big5"),
        ("明日は東京で会議があります。\n", "cp932"),
        (ENGLISH, "cp1252"),
        ("- call Bob about São Paulo mañana\n", "cp1252"),
        ("20 °C\n", "cp1252"),
        ("张伟\n", "gbk"),
        ("Zítra ráno musím koupit chleba a mléko, pak jdu k lékaři.\n", "cp1250"),
        ("明日は東京で会議があります。\n", "euc_jp"),
        ("Купить молоко\n", "cp1251"),
        ("Встреча в среду, обсудить перенос базы данных.\n", "koi8-r"),
        ("Spotkanie w środę we Wrocławiu, proszę zabrać książkę.\n", "cp1250"),
        ("Η συνάντηση είναι την Τετάρτη στην Αθήνα.\n", "cp1253"),
        ("Toplantı çarşamba günü İstanbul'da yapılacak.\n", "cp1254"),
        ("הפגישה ביום רביעי בתל אביב\n", "cp1255"),
        ("ประชุมวันพุธที่กรุงเทพ\n", "cp874"),
    ],
)
def test_a_note_reads_the_same_however_it_was_saved(saved, text, encoding, line_end):
    assert read_text(saved(text.replace("\n", line_end).encode(encoding))) == text


@pytest.mark.parametrize(
    "text",
    [
        "",
        "中",
        "BMI is 22\n",
        "MZ世代的消费习惯\n",
        "ID3 tags\n",
        "GIF89a allows animation\n",
        "\x1b[31mred\x1b[0m\n",
        "a ~{<:Ky2;S{~} b",
        '<meta charset="gbk">中文',
    ],
)
def test_utf8_that_resembles_another_format_is_still_text(saved, text):
    assert read_text(saved(text.encode())) == text


def test_chinese_after_a_long_english_beginning_decides_the_encoding(saved):
    text = "plain words\n" * 30_000 + SIMPLIFIED
    assert read_text(saved(text.encode())) == text


@pytest.mark.parametrize(
    "data",
    [b"\x89PNG\r\n\x1a\n" + bytes(40), b"BM6\x10" + bytes(range(256)), bytes(range(256)) * 4, bytes(64)],
)
def test_a_binary_file_is_skipped(saved, data):
    with pytest.raises(SkippedNote, match="binary"):
        read_text(saved(data))


def test_a_file_cut_off_inside_a_character_is_named_as_damaged(saved):
    with pytest.raises(SkippedNote, match=r"damaged.*save it as UTF-8"):
        read_text(saved(SIMPLIFIED.encode()[:-2]))


@pytest.mark.parametrize("text", ["下周三在上海讨论数据库迁移。", "Réunion à Genève, très tôt. "])
def test_utf8_with_a_stray_byte_is_not_read_as_another_script(saved, text):
    with pytest.raises(SkippedNote, match="damaged"):
        read_text(saved(text.encode() + b"\xe9 " + text.encode() * 4))


def test_the_size_limit_is_exact_and_stated(saved):
    assert len(read_text(saved(b"a" * MAX_NOTE_BYTES))) == MAX_NOTE_BYTES
    with pytest.raises(SkippedNote, match="over the limit of 5 MB"):
        read_text(saved(b"a" * (MAX_NOTE_BYTES + 1)))


def test_a_missing_file_is_unreadable(tmp_path):
    with pytest.raises(SkippedNote, match=r"unreadable: \w"):
        read_text(tmp_path / "gone.md")


def test_a_folder_is_not_a_note(tmp_path):
    with pytest.raises(SkippedNote, match="not a regular file"):
        read_text(tmp_path)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no named pipes")
def test_a_named_pipe_is_skipped_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "pipe.md")
    with pytest.raises(SkippedNote, match="not a regular file"):
        read_text(tmp_path / "pipe.md")
