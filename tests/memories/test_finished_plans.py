import pytest

from memloft.memories.capture.restated import without_restated

COUPONS = "The coupon field and its API are done. Next is rejecting expired coupons in coupon.ts."


@pytest.mark.parametrize(
    ("plan", "report"),
    [
        (COUPONS, "Expired coupons are now rejected."),
        (COUPONS, "Rejected expired coupons in coupon.ts."),
        ("The parser is done, but the retry logic still needs tests.", "The retry logic now has tests."),
        ("Remaining:\n- rotate the staging keys\n- update the runbook", "I rotated the staging keys."),
        ("I'll migrate the orders table tomorrow.", "The orders table has been migrated."),
        ("接口写好了，下一步是拒绝过期的优惠券。", "过期的优惠券现在会被拒绝。"),
        ("登录页还没加验证码。", "登录页已经加了验证码。"),
    ],
)
def test_that_a_plan_is_done_is_news_once(plan, report):
    assert without_restated(report, [plan]) == without_restated(report, [], [plan]) == report
    assert without_restated(report, [plan, report]) == ""


@pytest.mark.parametrize(
    ("known", "reply"),
    [
        (COUPONS, "Next is rejecting expired coupons."),
        (COUPONS, "The coupon field and its API are done."),
        (COUPONS, "The coupon API is done, and next is rejecting expired coupons."),
        ("I plan to fly to Lisbon on Friday.", "You fly to Lisbon on Friday."),
        ("I live in Hangzhou.", "You now live in Hangzhou."),
        ("接口写好了，下一步是拒绝过期的优惠券。", "接口已经写好了，下一步是拒绝过期的优惠券。"),
    ],
)
def test_a_plan_or_a_fact_that_is_only_repeated_is_not(known, reply):
    assert without_restated(reply, [known]) == ""


@pytest.mark.parametrize(
    "report", ["Expired coupons are now rejected.", "Implemented rejecting expired coupons."]
)
def test_the_next_briefing_tells_that_the_work_was_finished(loft, alpha, report):
    turns = [
        ("Add coupon codes to the checkout.", COUPONS),
        ("continue", report),
    ]
    for number, (prompt, reply) in enumerate(turns):
        talk = loft.conversation(f"day {number}", cwd=str(alpha))
        talk.recall(prompt)
        talk.capture(prompt, role="user")
        talk.capture(reply, role="assistant")
    assert report in loft.recall("continue", session="day 2", cwd=str(alpha)).text
