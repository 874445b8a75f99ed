"""Long runs resume: each finished step's result is kept, and is not computed again."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..core.files import whole
from ..core.progress import say
from ..errors import SynsightError


@dataclass(frozen=True)
class Steps:
    """The steps of one run. `settings` holds all that decides their results, the data's content hash too."""

    out: Path
    settings: dict[str, Any]

    def run(self, name: str, compute: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        """The step's result as JSON gives it back, so a fresh run and a resumed one return the same."""
        decisive = [version("synsight"), self.settings]  # another release may compute another result
        key = hashlib.sha256(json.dumps(decisive, sort_keys=True).encode()).hexdigest()[:16]
        file = self.out / "steps" / f"{quote(name, safe='')}-{key}.json"
        try:
            result = json.loads(file.read_bytes())
        except (OSError, ValueError):  # not run yet, or cut short by a power failure
            _make_folder(file.parent)  # before the work, so a bad folder costs no time
        else:
            say(f"{name}: kept from an earlier run in {self.out}")
            return result
        text = json.dumps(compute())
        with whole(file) as draft:
            draft.write_text(text)
        return json.loads(text)


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SynsightError(f"Cannot write to {folder} ({error.strerror}); choose another folder.") from error
