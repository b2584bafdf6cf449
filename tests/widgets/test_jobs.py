import threading

import pytest

from medseg_gui.core.errors import UserError
from medseg_gui.widgets.jobs import Job, Jobs
from tests.driving import wait_until


@pytest.fixture
def jobs(application):
    created = Jobs()
    yield created
    created.shut_down()


def test_the_newest_request_wins(jobs):
    gate, seen = threading.Event(), []
    for number in range(4):
        jobs.submit("lane", Job("Work", lambda _, n=number: gate.wait() and n, seen.append, seen.append))
    gate.set()
    wait_until(lambda: not jobs.busy)
    assert seen == [3]


def test_cancel_stops_a_job_and_says_so(jobs):
    def endless(progress):
        while True:
            progress.check()

    seen = []
    jobs.submit(
        "lane", Job("Work", endless, seen.append, seen.append, stopped=lambda: seen.append("stopped"))
    )
    jobs.stop_reading("lane")
    wait_until(lambda: not jobs.busy)
    assert seen == ["stopped"]


def test_partial_results_and_errors_arrive_on_the_gui_thread(jobs):
    def work(progress):
        progress.partial(lambda: "early")
        raise UserError("no good")

    seen = []

    def note(value):
        seen.append((value, threading.current_thread() is threading.main_thread()))

    jobs.submit("lane", Job("Work", work, note, note, note))
    wait_until(lambda: not jobs.busy)
    assert seen == [("early", True), ("no good", True)]
