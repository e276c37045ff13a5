import pytest
from hypothesis import given
from hypothesis import strategies as st

from memloft.text.sentences import sentence_spans, sentences


@pytest.mark.parametrize(
    "marked",
    [
        "It works. |Does it? |Yes!",
        "i use vim. |my wife uses emacs.",
        "Pi is 3.14 here. |Version 1.2.3 is out.",
        "It costs 5. |That is cheap.",
        "Use a linter, e.g. Ruff. |Then commit.",
        "Ask Dr. Chen or Mrs. Lee. |They know.",
        "Apples, pears, etc. are fruit. |So are plums, etc. |Nuts are not.",
        "We meet at 5 p.m. today. |See Fig. 3.",
        "It is by J. K. Rowling. |I chose plan B. |It failed.",
        "The answer is no. |Try again.",
        "It took 20 ms. |That is fast.",
        "Edit file.py first. |Then run main.go.",
        "See https://example.com/a.b?c=D!e. |It is short.",
        "Run `echo done. Next` twice. |Stop.",
        "Run git add . and commit.",
        'He said "Stop." |Then he left.',
        '"Really?" she asked. |Well... maybe.',
        "**Be careful.** |It is hot.",
        "1. Install it. |Restart.",
        "今天下雨。|你带伞了吗？|带了！",
        "他说：“走吧。”|我们就走了。",
        '他说"走吧。"|我们走了。|"好"是他的回答。',
        "**很重要。**|别忘了。|**下一点**也是。",
        "真的吗？！|太好了……我们走吧。",
        "圆周率是3.14。|打开笔记.md看看。",
        "见https://example.com/a?b=1。|然后重启。",
        "好的!|我来处理.|明天见",
        "用Python吗?|是的",
        "见图![](a.png)和说明。",
        "first line\n|second line\r\n\r\n|第三行",
    ],
)
def test_text_is_cut_at_the_marks_and_nowhere_else(marked):
    assert sentences(marked.replace("|", "")) == [part.strip() for part in marked.split("|")]


def test_blank_text_has_no_sentences():
    assert sentences(" \n\t\u3000") == []


def test_spans_leave_out_the_space_around_a_sentence():
    assert sentence_spans("  One.  二。\n") == [(2, 6), (8, 10)]


@given(st.text('aB1 .!?。”"`\n中…') | st.text())
def test_spans_are_in_order_and_leave_out_only_space(text):
    done = 0
    for start, end in sentence_spans(text):
        assert done <= start < end
        assert not text[done:start].strip()
        assert text[start:end] == text[start:end].strip()
        done = end
    assert not text[done:].strip()
