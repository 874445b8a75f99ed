"""The one exception that users are meant to see."""


class SynsightError(Exception):
    """A fault that the user can mend. The message is one line that names the cause and the fix."""
