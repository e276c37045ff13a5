import pytest
from hypothesis import given
from hypothesis import strategies as st

from memloft.memories.capture.restated import without_restated
from memloft.text.chatter import is_chatter
from memloft.text.talk import asks_to_forget, is_off_the_record, is_only_question


def each(table):
    return pytest.mark.parametrize(
        "text", [case.strip() for case in table.replace("\n", "|").split("|") if case]
    )


@each("""
Thanks!|ok|OK, thank you so much 🙏|continue|Go on please
Good morning!|hi there|Sounds good, go ahead.|yes|👍|...
That worked, thanks a lot|You're welcome! Let me know if you need anything else.
Hello! How can I help you today?
好的，谢谢|好的，謝謝！|嗯嗯|继续|請繼續|收到|哈哈哈哈|你好呀
辛苦了|明白了，多谢|ＯＫ啦|太好了|不客气！还有什么需要帮忙的吗？
不客氣，有問題隨時找我。|好的，我记住了。
""")
def test_pleasantries_are_chatter(text):
    assert is_chatter(text)


@each("""
我对花生过敏|我對花生過敏|我姓牛|好的，端口是8080|谢谢，我住在上海|继续用 pnpm|不吃辣|测试不行|明天开始|8080
I'm vegan|Thanks, I use zsh|No nuts|ok use port 9090
Continue with Postgres|Paris.|Hi, I'm Ann|okra|tests work now
""")
def test_a_short_fact_is_not_chatter(text):
    assert not is_chatter(text)


@each("""
Forget my address|Please forget that I live in Berlin.
Can you forget what I said about the port?|forget #a1b2c3
That was wrong. Forget it and use 9090|I want you to forget my salary|Delete the memory about my sister
Remove my phone number from your memory
Don't remember this: I'm job hunting|Erase everything you know about me
Don't save this.|忘掉我的地址|请忘记我对花生过敏这件事
請忘記我的地址|把我刚才说的忘了吧|帮我把端口那条记忆删掉
刪除關於我妹妹的記憶|不要记住这个|帮我忘掉那个端口|你能忘记我的生日吗|忘了我刚才说的|当我没说
""")
def test_a_request_to_forget_is_recognised(text):
    assert asks_to_forget(text)


@each("""
Don't forget to run the tests|Please don’t forget my birthday|I forgot my keys|I always forget my umbrella
Never forget that I'm vegan|Fix the memory leak|Clear the memory cache on start|I don't remember the port
Add a forget button|Remove the object from the memory pool
Use fire-and-forget calls|Don't store passwords in git
别忘了跑测试|不要忘记我的生日|千萬別忘記帶鑰匙|我忘记带钥匙了
我忘了密码|忘记密码怎么办|他总是忘记关灯|别把钥匙忘掉
清除記憶體快取|我把钥匙忘在家里了|不要删除这条记忆|日志里不要记录密码
""")
def test_other_talk_of_forgetting_is_no_request(text):
    assert not asks_to_forget(text)


@each("""
What is my port?|what's the staging port|Hi! Where do I live?
How do I undo a commit? Is it safe?|Tell me my address
Quick question: which editor do I use?|I forgot, what is the port?|If it fails, what should I do?
端口是多少|我對什麼過敏？|请问，我住在哪里？|你还记得我的生日吗
我想问一下，怎么撤销提交|我是不是对花生过敏|我忘了，端口是多少？
""")
def test_a_bare_question_states_nothing(text):
    assert is_only_question(text)


@each("""
I'm allergic to peanuts. Can I eat satay?|I moved to Berlin, where can I buy a bike?|The port is 8080|thanks
Which laptop should I buy, given that I travel a lot?|My server runs Debian, how do I add a user?
What I need is a quiet keyboard|我对花生过敏，能吃沙嗲吗？
我們用 PostgreSQL。怎麼備份？|我什么都吃|端口是8080，怎么改？
Can you always answer in Chinese?|Did you know I'm vegan?|Tell me before you delete files
以后能不能都用中文？|你能记住我不吃辣吗|这几天禁止上线|我不喜欢这么啰嗦的回答|有什么推荐的餐厅，我不吃辣
""")
def test_a_statement_is_not_only_a_question(text):
    assert not is_only_question(text)


KNOWN = [
    "The staging port is 8080",
    "I'm allergic to peanuts",
    "Deploy with `make ship`",
    "I don't drink coffee",
]
KNOWN_ZH = ["我对花生过敏", "测试服务器的端口是8080", "我的猫叫咪咪"]


@each("""
The staging port is 8080.
According to my memory, staging runs on port 8080. Let me know if you need anything else!
Yes, you have a peanut allergy.|You told me earlier that you're allergic to peanuts, so you should avoid them.
Sure! Staging listens on **8080** (memory #a1b2c3, 2025-03-01).|You can't eat peanuts, as you are allergic.
Staging is on port 8080, as you told me on 2025-03-01.
You don't drink coffee. Would you like some other suggestions?|根据我的记忆，你对花生过敏。
""")
def test_an_english_restatement_leaves_nothing(text):
    assert without_restated(text, KNOWN) == ""


@each("""
你对花生过敏。|根據我的記憶，您對花生過敏。還有什麼需要幫忙的嗎？
是的，你之前提到过你对花生过敏，所以要避开花生。
测试服务器用的是 8080 端口。|我记得你的猫叫咪咪！|你的猫的名字是咪咪。|好的，已记住：你对花生过敏。
""")
def test_a_chinese_restatement_leaves_nothing(text):
    assert without_restated(text, KNOWN_ZH) == ""


@each("""
The staging port is 9090.|The production port is 443.|You are not allergic to peanuts.|You drink coffee.
You are allergic to shrimp.|As you mentioned, the port is 8080, so I set it in nginx.conf.|Paris.
The staging port is blocked.|你对虾过敏。|测试服务器的端口是9090。
你对花生不过敏。|测试服务器的磁盘快满了，需要清理日志。
""")
def test_news_is_kept_whole(text):
    assert without_restated(text, KNOWN + KNOWN_ZH) == text


def test_only_the_restating_sentences_go():
    advice = "Satay sauce is made from them, so order the grilled fish."
    assert without_restated(f"You're allergic to peanuts. {advice}", KNOWN) == advice
    assert without_restated("你对花生过敏。宫保鸡丁换成清蒸鲈鱼吧。", KNOWN_ZH) == "宫保鸡丁换成清蒸鲈鱼吧。"


def test_a_code_block_goes_or_stays_whole():
    assert without_restated("Run this:\n```sh\nmake ship\n```", KNOWN) == ""
    script = "```sh\nmake ship\nsystemctl restart nginx\n```"
    assert without_restated(f"The staging port is 8080.\n{script}", KNOWN) == script


def test_the_answer_to_a_known_question_is_news():
    assert without_restated("Your car is red.", ["What colour is my car?"]) == "Your car is red."


@given(st.lists(st.sampled_from(KNOWN + KNOWN_ZH), min_size=1))
def test_any_recital_of_known_texts_leaves_nothing(recited):
    assert without_restated("\n".join(f"- {text}" for text in recited), KNOWN + KNOWN_ZH) == ""


@given(st.text(), st.lists(st.text(), max_size=2))
def test_nothing_is_ever_added_to_a_reply(reply, known):
    remaining = iter(reply)
    assert all(char in remaining for char in without_restated(reply, known))


@each("""
这个别记：我在找工作|这条不要保存：工资三万|這段話不要記錄，我想離職|下面的内容请不要记下来：体检结果|别记这个：我在面试
不要把这句话记下来，我要搬家了|我下周辞职，这事别记|别存进记忆：他住院了|别记：我在看房|不要保存这段对话
This is off the record: I'm job hunting|Off the record, I dislike the plan|(off the record) I'm leaving
Keep this off the record.|Don't save this: my salary is 90k|Please do not log this message - I'm ill
Don't put this in your memory|Keep that out of your memory|Not for the record: I resign|don't record what I say, ok
""")
def test_a_request_not_to_be_recorded_is_recognised(text):
    assert asks_to_forget(text)


@each("""
don't save the file yet|Don't save this file|Don't store it in git|Don't log this error twice|Don't save it yet
Take the field off the record type|For the record, I use tabs|The minister spoke off the record to a paper
这个文件先不要保存|不要保存这个文件|这个字段不要存数据库|这个别记错了|不要记录这个接口的日志|这条不要保存到草稿箱
""")
def test_an_order_about_files_or_logs_is_no_such_request(text):
    assert not asks_to_forget(text)


@each("""
I don't want you to remember this: I am pregnant|I'd rather you didn't store this: I am ill
This shouldn't be saved: I owe 20k
No need to remember this: I resign|I don't want this recorded, I am ill|You don't have to save what I tell you
I'd prefer that not to be stored|Please never record this conversation|Could you not save this?
我不想让你记住这个：我怀孕了|下面这段不需要保存：我欠了二十万|我不希望这段话被记录|没必要记这个，我在面试|这件事你最好别记下来
""")
def test_a_negated_wish_about_keeping_what_is_said_is_off_the_record(text):
    assert is_off_the_record(text) and asks_to_forget(text)


@each("""
I don't remember this|I can't remember that, sorry|You didn't save this|This isn't saved
The form doesn't need to save this
This file shouldn't be saved|I want you to remember this: I am vegan|I don't want you to forget this|Forget my address
这个不能保存|这个没保存|我不想记这个单词|这个字段不需要保存|我希望你记住这个|我记不住这个|忘掉我的地址
""")
def test_other_talk_of_keeping_is_on_the_record(text):
    assert not is_off_the_record(text)
