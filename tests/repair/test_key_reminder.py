from memloft import Memloft, Recovery
from memloft.doors.slash_command import run_command
from support.inside import engine_of


def test_the_reminder_stands_until_an_export_and_is_due_again_after_a_rotation(loft, home):
    loft.save("I like tea.")
    for export in (loft.key.export, Recovery(home).export_key):
        status = loft.status()
        assert "lost for good" in status.key_reminder
        assert status.key_reminder in run_command(loft, loft.conversation("s"), "")
        assert status.problems == []
        assert not any("recovery key" in finding.problem for finding in loft.doctor().findings)
        export()
        with Memloft(home) as other:
            assert other.status().key_reminder is None
        assert "recovery key" not in run_command(loft, loft.conversation("s"), "")
        loft.key.rotate()


def test_a_guest_is_not_reminded(loft):
    assert "key" not in run_command(loft, loft.conversation("s", role="guest"), "")


def test_a_busy_store_gives_its_key_and_goes_on_reminding(loft, home):
    with Memloft(home) as other, engine_of(other).store.write():
        assert loft.key.export().startswith("memloft-")
    assert loft.key.reminder()
