import pytest
from hypothesis import given
from hypothesis import strategies as st

from memloft.memories.revision.compare import Relation, relate

STANDING = (Relation.UNSURE, Relation.DISTINCT)


def pairs(table):
    return pytest.mark.parametrize(("old", "new"), [line.split(" | ") for line in table.strip().splitlines()])


@pairs("""
I prefer dark mode in my editor. | i prefer dark mode in my editor
I prefer dark mode in my editor | The user prefers dark mode in the editor
I like dark mode in my code editor | I really love dark mode in my editor
We deploy the API on Fridays | On Fridays we deploy the API
I don't eat pork | I do not eat pork.
The budget is 1,200 euros | the budget is 1200 euros
I have two cats | I have 2 cats
I speak French and German | I speak German and French
Remember that the port is 8080 | The port is 8080
我对花生过敏 | 我對花生過敏。
我对花生过敏 | 用户对花生过敏
我喜欢用深色主题 | 我比较喜欢使用深色主题
端口是8080 | 端口是 ８０８０。
例会在星期三下午三点 | 例会在周三下午3点
部署前要先跑测试 | 部署之前要先跑测试
👍 | 👍
""")
def test_the_same_fact_told_again_is_a_duplicate(old, new):
    assert relate(old, new) is relate(new, old) is Relation.DUPLICATE


@pairs("""
the port is 8080 | the port is 9090
The port is 8080 | Actually, the port is 9090 now.
The port is 8080 | The port changed to 9090
The port is 8080 | We changed the port from 8080 to 9090
The port is 8080 | The port is 9090, not 8080
The port is 8080 | Correction: the port is 9090 because 8080 was taken
port: 8080 | port: 9090
The staging server runs on port 8080 | The staging server runs on port 9090
The staging port is 8080 | The port of staging is 9090
Server 1 has port 80 | Server 1 has port 81
The host is db1 and the port is 5432 | The host is db1 and the port is 5433
The timeout is 30 seconds | The timeout is 2 minutes
The standup is at 9:30 | The standup was moved to 10am
The deadline is March 3 | The deadline is April 10
My email is ann@example.com | My new email is ann@example.org
My manager is Alice Wang | My manager is Bob Wang
My editor is Vim | My editor is Visual Studio Code
My favourite colour is blue | My favorite color is teal
The default branch is master | The default branch is main
I live in Berlin | I moved to Porto
I live in Beijing | I live in Shanghai
I am 30 years old | I am 31 years old
We use npm | We switched to pnpm
We use Jenkins | We switched from Jenkins to Buildkite
I use spaces instead of tabs | I use tabs instead of spaces
I drink coffee | I don't drink coffee anymore
I eat meat | I no longer eat meat
I'm not allergic to peanuts | I'm allergic to peanuts
The cache is enabled | The cache is disabled
The port is 8080 | Sorry, I was wrong. The port is 9090.
The service listens on 8080 | The service listens on 9090
The project uses Python 3.11 | The project now uses Python 3.12
Deploys happen on Tuesdays | Deploys happen on Thursdays now
每周三发版 | 改成每周四发版了
项目用 Node 18 | 项目升级到 Node 20 了
房租是每月3000元 | 房租涨到每月3500元了
我最喜欢的颜色是蓝色 | 我最喜欢的颜色是绿色
我的端口是8080 | 我刚把端口改成9090了
端口是8080 | 不对，端口应该是9090
端口是8080 | 端口改成9090了
端口是8080 | 端口是9090
端口8080 | 端口9090
端口是8080 | 端口不是8080，是9090
测试服务器的端口是8080 | 测试服务器的端口从8080改为9090
测试服务器用8080端口 | 测试服务器的端口现在是9090
伺服器的連接埠是8080 | 伺服器的連接埠改成9090了
例会在周三 | 例会改到周四了
例会是周三下午三点 | 例会是周三下午四点
我住在北京 | 我搬到上海了
我的经理是张伟 | 我的经理换成李娜了
我的手机号是13800000000 | 我的手机号是13900000000
项目用MySQL | 项目改用PostgreSQL了
我喝咖啡 | 我不喝咖啡了
我喜歡吃辣 | 我不喜歡吃辣
我对花生过敏 | 我对花生不过敏
""")
def test_a_new_value_for_the_same_thing_is_a_correction(old, new):
    assert relate(old, new) is Relation.CORRECTION


@pairs("""
Server 1 has port 80 | Server 2 has port 81
Server 1 has port 80 | Server 2 has port 80
Server A has port 80 | Server B has port 81
The staging port is 8080 | The production port is 9090
Port 80 is open | Port 443 is open
I'm allergic to peanuts | I'm allergic to shrimp
allergic to peanuts | allergic to shrimp
I like tea | I like coffee
We use Docker | We use pnpm
Alice is 30 | Bob is 31
My sister lives in Paris | My brother lives in London
The port is 8080 | Lunch is at noon
服务器1的端口是80 | 服务器2的端口是81
一号机的端口是80 | 二号机的端口是81
我对花生过敏 | 我对虾过敏
我對花生過敏 | 我也對蝦過敏
我妈住在北京 | 我爸住在上海
我喜欢猫 | 我喜欢狗
""")
def test_facts_about_different_things_are_distinct(old, new):
    assert relate(old, new) is relate(new, old) is Relation.DISTINCT


@pairs("""
I prefer tabs | I prefer spaces
We use npm | We use pnpm
I work at Acme | I work at Initech
I live in Berlin | I live in Germany
The staging port is 8080 | The port is 9090
The port is 8080 and the host is db1 | The port is 9090
The port is 8080 | The port might be 9090
The port is 8080 | Is the port 9090?
The port is 9090 | The port was 8080
The port is 8080 | The port is 9090 for now
Ann reports to Bob | Bob reports to Ann
端口是8080 | 端口可能是9090
测试环境的端口是8080 | 端口改成9090了
我住在北京 | 我住在朝阳区
""")
def test_a_possible_conflict_is_left_to_the_model(old, new):
    assert relate(old, new) is Relation.UNSURE


@pairs("""
I'm allergic to peanuts | I'm now allergic to shrimp
I ran 5 km | I ran 8 km
Fixed issue 12 | Fixed issue 13
Opened port 80 | Opened port 443
We support version 3 | We support version 4
I have a 27 inch monitor | I have a 32 inch monitor
I have a meeting at 3pm | I have a meeting at 4pm
The port is 80 on staging | The port is 81 on production
The port is 80 on server 1 | The port is 80 on server 2
The port is not 80 | The port is not 81
The port is 80 | The port is not 81
The port is 80 | On staging, the port is 81
My manager is Alice | My manager is sick
My manager is Alice | My manager is German
My manager is Alice | My manager is in London
My friend is Alice | My friend is Bob
Alice is 30 | Alice is 170 cm
Alice is the manager of Sales | Alice is the manager of Marketing
We use Docker | We switched to pnpm
I drink coffee | I don't always drink coffee
I drink coffee | I didn't drink coffee today
I prefer tabs over spaces | I prefer spaces over tabs
The offset of the left sensor is 5 | The offset of the right sensor is -5
Keep the big office printer turned on at night | Keep the big office printer turned off at night
Reboot the build server every Sunday night | Reboot the test build server every Sunday night
Send the weekly sales report to the finance team and Ann | Send the weekly sales report to the finance team
When booking big dinners note my bad peanut allergy | When booking big dinners note my bad shrimp allergy
Copy the nightly backup from Paris to London | Copy the nightly backup from London to Paris
The big file is kept in /srv/data/a | The big file is kept in /srv/data/b
I used to live in a small flat near the old harbour | I live in a small flat near the old harbour
张伟负责公司后端服务的发布和线上问题的排查 | 李娜负责公司后端服务的发布和线上问题的排查
Sync from staging to production every night | Sync to staging from production every night
I review your pull requests | You review my pull requests
The main file is Makefile | The main file is makefile
分支名是 Release | 分支名是 release
我审核你的代码 | 你审核我的代码
My name is Ann | Your name is Max
This port is 80 | That port is 81
A meeting is at 3pm | A meeting is at 4pm
Monday's class is online | Tuesday's class is now online
Server 1 has port 80 | Server 2 now has port 80
Send the report to Ann | Send the report by Ann
Ann owes me 5 dollars | I owe Ann 5 dollars
Use `ls -r` | Use `ls -R`
我欠小王100元 | 小王欠我100元
客户在北京 | 客户在上海
小王给小李 | 小李给小王
我的经理是张伟 | 我的经理是北京人
我今天跑了5公里 | 我今天跑了8公里
防火墙开放端口80 | 防火墙开放端口443
我对花生过敏 | 我现在对虾过敏
我有一个儿子 | 我有一个女儿
她喜欢在周末去公园跑步和骑车 | 我喜欢在周末去公园跑步和骑车
""")
def test_a_look_alike_never_hides_the_other_memory(old, new):
    assert relate(old, new) in STANDING
    assert relate(new, old) in STANDING


WORDS = (
    "the port is not 8080 9090 changed to from Ann , . 端口 是 不 改成 我 三点 周三 了 use instead of have 在"
)
texts = st.lists(st.sampled_from(WORDS.split()), max_size=9).map(" ".join) | st.text(max_size=40)


@given(texts, texts)
def test_a_text_duplicates_itself_and_duplication_goes_both_ways(old, new):
    assert relate(old, old) is Relation.DUPLICATE
    assert (relate(old, new) is Relation.DUPLICATE) == (relate(new, old) is Relation.DUPLICATE)


@given(
    st.sampled_from(
        ["The nightly job keeps {} old copies of every large table", "每晚的任务会保留{}份旧的数据备份"]
    ),
    st.lists(st.integers(-999, 10**9) | st.decimals(0, 99, places=2), min_size=2, max_size=2, unique=True),
)
def test_texts_that_differ_in_a_number_are_never_merged(template, numbers):
    assert relate(*map(template.format, numbers)) is not Relation.DUPLICATE
