"""Running a job for a caller: its progress, its warnings, the wording of its errors, and cancelling it."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from ..core.progress import Caller, Progress, called_by, current_caller
from ..core.record import Result, Table
from ..errors import SynsightError
from ..graph.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")
Runner = TypeVar("Runner", bound="JobRunner")


class JobRunner(Workspace):
    def __init__(
        self,
        home: str | Path | None,
        uri: str | None,
        username: str | None,
        password: str | None,
        progress: Callable[[Progress], object] | None,
        messages: Callable[[str], str],
    ) -> None:
        super().__init__(home, uri=uri, username=username, password=password)
        self._progress, self._messages = progress, messages
        self._running: set[Caller] = set()

    def cancel(self) -> None:
        """Make the running jobs raise `Cancelled` soon. Call it from another thread, or from `progress`."""
        for caller in list(self._running):
            caller.cancelled.set()

    def _warnings(self) -> list[str]:
        return current_caller().warnings


def job(
    method: Callable[Concatenate[Runner, Arguments], Returned],
) -> Callable[Concatenate[Runner, Arguments], Returned]:
    @wraps(method)
    def run(self: Runner, /, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> Returned:
        caller = Caller(self._progress, self._messages)
        self._running.add(caller)
        try:
            with called_by(caller):
                result = method(self, *arguments, **keywords)
        except SynsightError as error:
            error.args = (caller.reword(str(error)),)
            raise
        finally:
            self._running.discard(caller)
        return replace(result, warnings=caller.warnings) if isinstance(result, Result) else result

    return run


def data_frame(table: Table[Any]) -> "pd.DataFrame":
    """The table for pandas. Its warnings are in `attrs["warnings"]`."""
    import pandas as pd

    # A field that no row has, such as `positives` for a multiclass model, gets no column.
    columns = [name for name in table.columns if not table or name in table[0]]
    frame = pd.DataFrame([dict(row) for row in table], columns=columns)
    frame.attrs["warnings"] = table.warnings
    return frame
