"""The exception that users are meant to see, and a check that several jobs share."""


class SynsightError(Exception):
    """A fault that the user can mend. The message is one line that names the cause and the fix."""


class Cancelled(SynsightError):
    """The caller stopped the job. The graph is as it was, but for any whole predictions already stored."""


def check_seed(seed: int) -> None:
    if seed < 0:
        raise SynsightError("A seed cannot be negative; choose 0 or more.")
