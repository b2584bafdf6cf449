from medseg_gui.widgets.jobs import Job
from tests import driving


def test_cancel_stops_the_job_that_the_one_shown_has_just_led_to(window):
    status, stopped = window.statusBar(), []

    def until(condition):
        def work(progress):
            while not condition():
                progress.cancelled.wait(0.001)
                progress.check()

        return work

    def follow(_):
        following = Job("Analysing", until(bool), print, print, stopped=lambda: stopped.append(True))
        window.jobs.submit("second", following)
        status.cancel.click()

    is_shown = []
    window.jobs.submit("first", Job("Opening", until(lambda: is_shown), follow, print))
    driving.wait_until(status.cancel.isVisible)
    is_shown.append(True)
    driving.wait_until(lambda: not window.jobs.busy, 10)
    assert stopped
