"""The Neo4j server that Synsight installs and manages for one home.

Every command calls `start`, so what only a cold start needs is imported where it is used.
"""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import psutil

from ...console import say
from ...errors import SynsightError
from . import process, settings
from .disk import exclusive, replacing, scratch
from .process import Launch

USERNAME = "neo4j"
DATABASE = "neo4j"
DUMP = f"{DATABASE}.dump"
UNFINISHED = "synsight-unfinished"  # marks a database whose creation has not been seen to end


@dataclass(frozen=True)
class Address:
    uri: str
    username: str
    password: str = field(repr=False)
    browser: str


class LocalServer:
    def __init__(self, home: Path) -> None:
        home = home.resolve()
        self.root = home / "neo4j"
        self.models = home / "models"
        self.password_file = self.root / "password"
        self._data = self.root / "data"
        self._incoming = self.root / "incoming"
        self._log = self.root / "logs" / "console.log"

    def running(self) -> Address | None:
        """The address, if the server is up and has answered a query."""
        launch = process.recall(self.root)
        if launch and launch.pid and process.find(self.root, launch):
            return self._address(launch)
        return None

    def start(self) -> Address:
        """The address of the server, which is installed and started if need be."""
        if address := self.running():
            return address
        with self._locked():
            return self._start()

    def stop(self) -> bool:
        """False if it was not running."""
        if not process.recall(self.root):
            return False
        with self._locked():
            return self._stop()

    def dump(self, folder: Path) -> Path:
        """Write the whole database to a file in `folder`."""
        from . import java

        with self._locked(), self._kept_running():
            if not (self._data / "databases" / DATABASE).exists():
                raise SynsightError(f"There is no graph in {self.root.parent}. Check SYNSIGHT_HOME.")
            if process.recall(self.root):
                self._start()  # Only a start recovers the database of a server that was killed.
                self._stop()
            folder.mkdir(parents=True, exist_ok=True)
            target = [f"--to-path={folder.resolve()}", "--overwrite-destination=true"]
            java.admin(self.root, "dump the graph", "database", "dump", DATABASE, *target)
        return folder / DUMP

    def load(self, dump: Path, models: Path | None = None) -> None:
        """Replace the database with a dump, and the home's model files with the folder `models`, or neither."""
        from . import java

        if not dump.is_file():
            raise SynsightError(f"There is no file {dump}. Give the path of a Neo4j dump.")
        with self._locked(), self._kept_running(), scratch(self.root) as work:
            staged = work / "staged"
            (staged / "data" / "databases").mkdir(parents=True)
            shutil.copyfile(dump, work / DUMP)
            source = f"--from-path={work}"
            java.admin(staged, f"load {dump.name}", "database", "load", DATABASE, source)
            if models:
                shutil.move(models, staged / self.models.name)
            self._stop()
            process.forget(self.root)
            staged.rename(self._incoming)  # From here on the load is certain: the next command finishes it.
            self._finish_load()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with exclusive(self.root, "starting, stopping or copying Neo4j"):
            self._finish_load()
            yield

    @contextmanager
    def _kept_running(self) -> Iterator[None]:
        was_running = self.running()
        try:
            yield
        finally:
            if was_running:
                self._start()

    def _finish_load(self) -> None:
        if not self._incoming.exists():
            return
        for target in (self._data, self.models):
            if (source := self._incoming / target.name).exists():
                if target.exists():
                    target.rename(self._incoming / f"old-{target.name}")
                source.rename(target)
        shutil.rmtree(self._incoming)

    def _address(self, launch: Launch) -> Address:
        try:
            password = self.password_file.read_text(encoding="utf-8").strip()
        except FileNotFoundError:
            raise SynsightError(
                f"{self.password_file} is missing. Run `synsight db stop`: the next start makes a new password."
            ) from None
        bolt, http = f"{settings.HOST}:{launch.bolt}", f"{settings.HOST}:{launch.http}"
        browser = f"http://{http}/browser/?dbms=bolt://{USERNAME}@{bolt}&db={DATABASE}"
        return Address(f"bolt://{bolt}", USERNAME, password, browser)

    def _stop(self) -> bool:
        launch = process.recall(self.root)
        server = launch and process.find(self.root, launch)
        if not launch or not server:
            return False
        process.record(self.root, replace(launch, pid=None))  # so that no command takes it for ready
        if process.terminate(server) and launch.pid:
            process.forget(self.root)  # A record that stays means that the database may need recovery.
        return True

    def _start(self) -> Address:
        if address := self.running():
            return address
        launch = process.recall(self.root)
        if launch and (server := process.find(self.root, launch)):
            say("Waiting for the Neo4j that an earlier command started")
            if self._came_up(server):
                return self._accept(launch, server)
        # Another program may take a port between our look at it and Neo4j's.
        for ports in (settings.USUAL_PORTS, (0, 0)):
            launch, server = self._launch(ports)
            if self._came_up(server):
                return self._accept(launch, server)
            if "already in use" not in self._output():
                break
        from .java import cause

        raise SynsightError(f"Neo4j did not start: {cause(self._output())}. Its log is {self._log}.")

    def _launch(self, ports: tuple[int, int]) -> tuple[Launch, psutil.Process]:
        import secrets

        from . import java

        say("Starting Neo4j")
        self._prepare_data()
        for folder in ("conf", "logs", "import", "plugins"):
            (self.root / folder).mkdir(exist_ok=True)
        launch = Launch(secrets.token_hex(8), *settings.free_ports(ports))
        configuration = settings.configuration(launch.bolt, launch.http)
        (self.root / "conf" / "neo4j.conf").write_text(configuration, encoding="utf-8")
        process.record(self.root, launch)
        return launch, psutil.Process(java.spawn_server(self.root, launch.marks(self.root), self._log))

    def _prepare_data(self) -> None:
        import secrets

        from . import java

        accounts = self._data / "dbms"
        if not self.password_file.exists():
            # Neo4j takes a first password only when it creates `system`, which holds accounts and no graph.
            self._discard("system")
            shutil.rmtree(accounts, ignore_errors=True)
            with replacing(self.password_file) as stream:
                stream.write(secrets.token_hex(16).encode())
        if not (accounts / "auth.ini").exists():
            password = self.password_file.read_text(encoding="utf-8").strip()
            java.admin(self.root, "set its password", "dbms", "set-initial-password", "--", password)
        for name in ("system", DATABASE):
            store = self._data / "databases" / name
            if (store / UNFINISHED).exists():
                self._discard(name)
            if not store.exists():
                store.mkdir(parents=True)
                (store / UNFINISHED).touch()

    def _discard(self, database: str) -> None:
        for kind in ("transactions", "databases"):
            shutil.rmtree(self._data / kind / database, ignore_errors=True)

    def _output(self) -> str:
        return self._log.read_text(encoding="utf-8", errors="replace")

    def _came_up(self, server: psutil.Process) -> bool:
        """No time limit: recovery takes as long as it takes. Until this line the port may be another's."""
        while process.alive(server):
            if " Started.\n" in self._output():
                return True
            time.sleep(0.05)
        return False

    def _accept(self, launch: Launch, server: psutil.Process) -> Address:
        from neo4j import GraphDatabase
        from neo4j.exceptions import AuthError, DriverError, Neo4jError

        address = self._address(launch)
        try:
            with (
                GraphDatabase.driver(address.uri, auth=(address.username, address.password)) as driver,
                driver.session(database=DATABASE) as session,
            ):
                session.run("RETURN 1").consume()
        except (DriverError, Neo4jError) as error:
            process.terminate(server)
            if isinstance(error, AuthError):
                advice = f"Put the current one in {self.password_file}, or delete that file to get a new one."
                raise SynsightError(f"Neo4j refuses the saved password. {advice}") from error
            advice = f"Check the disk's free space; the cause is in {self._log.with_name('debug.log')}."
            raise SynsightError(f"Neo4j started but cannot open the graph. {advice}") from error
        for mark in self._data.glob(f"databases/*/{UNFINISHED}"):
            mark.unlink()
        process.record(self.root, replace(launch, pid=server.pid))
        return address
