from concurrent.futures import ThreadPoolExecutor

from passblame.progress import Progress, SharedReporter, Stage

RUNNING, CHECKING = Progress(Stage.RUN, "running"), Progress(Stage.EVALUATE, "checking")


def shown_after(*steps):
    """Each step is a thread's number, and what it reports. None says that it steps aside."""
    shown = []
    report = SharedReporter(shown.append)
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        for number, progress in steps:
            work = (report, progress) if progress else (report.step_aside,)
            (first, second)[number].submit(*work).result()
    return shown


def test_work_that_goes_on_is_shown_again_when_other_work_ends():
    assert shown_after((0, RUNNING), (1, CHECKING), (1, None)) == [RUNNING, CHECKING, RUNNING]


def test_work_that_has_ended_is_never_shown_again():
    assert shown_after((0, RUNNING), (1, CHECKING), (0, None), (1, None)) == [RUNNING, CHECKING]
