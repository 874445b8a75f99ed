"""The Neo4j server that Synsight installs and manages for one home.

Every command calls `start`, so what only a cold start needs is imported where it is used.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import psutil

from ...core.locks import exclusive
from ...core.progress import say
from ...errors import SynsightError
from . import folders, journal, process, settings
from .census import DATABASE, USERNAME, Address, census
from .process import Launch


class LocalServer:
    def __init__(self, home: Path) -> None:
        self.root = home.resolve() / "neo4j"
        self.password_file = folders.password_file(self.root)
        self.log = self.root / "logs" / "console.log"
        self._holding = False

    def running(self) -> Address | None:
        """The address, if the server is up and has answered a query."""
        launch = self._ready()
        return launch and self._address(launch)

    def start(self) -> Address:
        """The address of the server, which is installed and started if need be."""
        if address := self.running():
            return address
        with self.locked():
            return self._start()

    def stop(self) -> bool:
        """False if it was not running."""
        if not process.recall(self.root):
            return False
        with self.locked():
            return self._stop()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other commands from starting or stopping the server."""
        if self._holding:
            yield
            return
        with exclusive(self.root, "starting, stopping or copying Neo4j"):
            folders.finish_replacing(self.root)
            self._holding = True
            try:
                yield
            finally:
                self._holding = False

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Keep the server stopped. One that was up comes back."""
        with self.locked():
            launch = self._ready()
            self._stop()
            try:
                yield
            except Exception:
                self._resume(launch)
                raise
            self._resume(launch)  # Ctrl-C skips this, so that the user need not wait for a start.

    def _resume(self, launch: Launch | None) -> None:
        if launch:
            folders.finish_replacing(self.root)
            self._start()

    def _ready(self) -> Launch | None:
        launch = process.recall(self.root)
        if launch and launch.pid and launch.root == str(self.root) and process.find(self.root, launch):
            return launch
        return None

    def _address(self, launch: Launch) -> Address:
        bolt, http = f"{settings.HOST}:{launch.bolt}", f"{settings.HOST}:{launch.http}"
        browser = f"http://{http}/browser/?dbms=bolt://{USERNAME}@{bolt}&db={DATABASE}"
        return Address(f"bolt://{bolt}", USERNAME, folders.password(self.root), browser)

    def _stop(self) -> bool:
        launch = process.recall(self.root)
        server = launch and process.find(self.root, launch)
        if launch and server:
            process.record(self.root, replace(launch, pid=None))  # Other commands then see it as not ready.
            # If the home was moved while the server ran, an orderly stop would write to the old place.
            process.terminate(server, gently=launch.root == str(self.root))
        process.forget(self.root)
        return server is not None

    def _start(self) -> Address:
        if address := self.running():
            return address
        try:
            return self._bring_up()
        except SynsightError:
            self._stop()
            if not (kept := journal.mend(self.root)):
                raise
        files = ", ".join(map(str, kept))
        say(f"Cut a repeated end, such as a full disk leaves, off Neo4j's log. The bytes are kept in {files}")
        return self._bring_up()

    def _bring_up(self) -> Address:
        launch = process.recall(self.root)
        if launch and launch.root == str(self.root) and (server := process.find(self.root, launch)):
            say("Waiting for the Neo4j that an earlier command started")
            if self._came_up(server):
                return self._accept(launch, server)
        self._stop()
        # Another program may take a port between our look at it and Neo4j's.
        for ports in (process.last_ports(self.root) or settings.USUAL_PORTS, (0, 0)):
            launch, server = self._launch(ports)
            if self._came_up(server):
                return self._accept(launch, server)
            if "already in use" not in self._output():
                break
        from .java import cause

        raise SynsightError(f"Neo4j did not start: {cause(self._output())}. Its log is {self.log}.")

    def _launch(self, ports: tuple[int, int]) -> tuple[Launch, psutil.Process]:
        import secrets

        from . import java

        heap = settings.heap()
        say("Starting Neo4j")
        folders.prepare(self.root)
        launch = Launch(secrets.token_hex(8), str(self.root), *settings.free_ports(ports))
        configuration = settings.configuration(launch.bolt, launch.http)
        (self.root / "conf" / "neo4j.conf").write_text(configuration, encoding="utf-8")
        process.record(self.root, launch)
        return launch, psutil.Process(java.spawn_server(self.root, heap, launch.mark, self.log))

    def _output(self) -> str:
        return self.log.read_text(encoding="utf-8", errors="replace")

    def _came_up(self, server: psutil.Process) -> bool:
        """Wait for the log's "Started" line, with no time limit, as recovery can be long.

        An open port proves nothing, because another program may hold it.
        """
        while process.alive(server):
            if " Started.\n" in (output := self._output()) and "shutdown initiated" not in output:
                return True
            time.sleep(0.05)
        return False

    def _accept(self, launch: Launch, server: psutil.Process) -> Address:
        from neo4j.exceptions import AuthError, DriverError, Neo4jError

        address = self._address(launch)
        try:
            census(address)
        except (DriverError, Neo4jError) as error:
            self._stop()
            if isinstance(error, AuthError):
                advice = f"Put the current one in {self.password_file}, or delete that file to get a new one."
                raise SynsightError(f"Neo4j refuses the saved password. {advice}") from error
            advice = f"Check the disk's free space; the cause is in {self.log.with_name('debug.log')}."
            raise SynsightError(f"Neo4j started but cannot open the graph. {advice}") from error
        folders.mark_finished(self.root)
        process.keep_ports(self.root, launch)
        process.record(self.root, replace(launch, pid=server.pid))
        return address
