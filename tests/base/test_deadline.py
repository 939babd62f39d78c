import threading

import pytest

from knomit_hooks.base.deadline import Deadline


def test_a_deadline_that_has_passed_leaves_no_time():
    assert Deadline(-1).seconds_left() == 0
    assert Deadline(0).has_passed()
    assert not Deadline(600).has_passed()


def test_a_derived_deadline_is_never_the_later_one():
    deadline = Deadline(600)

    assert 300 < deadline.earlier_by(200).seconds_left() <= 400
    assert deadline.earlier_by(900).has_passed()
    assert 100 < deadline.at_most(200).seconds_left() <= 200
    assert 500 < deadline.at_most(900).seconds_left() <= 600


def test_work_that_ends_in_time_gives_its_result_or_its_error():
    assert Deadline(600).run(lambda: 7, TimeoutError()) == 7
    with pytest.raises(ZeroDivisionError):
        Deadline(600).run(lambda: 1 / 0, TimeoutError())


def test_work_that_hangs_is_abandoned():
    release = threading.Event()

    with pytest.raises(TimeoutError, match="too late"):
        Deadline(0.01).run(release.wait, TimeoutError("too late"))
    release.set()
