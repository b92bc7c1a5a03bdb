import contextlib
import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg

from tests.support.programs import require
from tests.support.waiting import free_port


class Postgres:
    """A server of the tests' own, on loopback."""

    def __init__(self, parent=None):
        # Debian keeps the server's programs off the PATH.
        folders = [os.environ["PATH"], *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))]
        self._pg_ctl = Path(
            require("pg_ctl", "PostgreSQL (apt-get install postgresql)", os.pathsep.join(folders))
        ).resolve()
        self._user = "postgres" if os.geteuid() == 0 else None
        self.folder, self.port = tempfile.mkdtemp(prefix="bridge-pg-", dir=parent), free_port()

    def __enter__(self):
        if self._user:
            shutil.chown(self.folder, self._user)
        self._control("init", "-o", "-U test -A trust -E UTF8 --no-locale --no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        if self.pid:
            self.stop()
        shutil.rmtree(self.folder)

    @property
    def pid(self):
        """None while it is down."""
        with contextlib.suppress(FileNotFoundError, ProcessLookupError, ValueError):
            pid = int(Path(self.folder, "data/postmaster.pid").read_text().partition("\n")[0])
            os.kill(pid, 0)
            return pid
        return None

    def start(self):
        self._control("start", "-l", "log", "-o", f"-h 127.0.0.1 -p {self.port} -k {self.folder} -F -N 200")

    def stop(self):
        self._control("stop", "-m", "immediate")

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, database):
        return f"postgresql://test@127.0.0.1:{self.port}/{database}"

    def _control(self, *arguments):
        command = [self._pg_ctl, "-s", "-D", "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self.folder, check=True, timeout=60)


class ReusedDatabase:
    """One database for many tests, since making one and migrating it takes longer than most of them."""

    def __init__(self, url):
        self._url = url
        with self._alone() as connection:
            tables = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall()
            self._rows = {table: connection.execute(f"SELECT * FROM {table}").fetchall() for (table,) in tables}

    def without_tables(self):
        with self._alone() as connection:
            connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        return self._url

    def without_rows(self):
        """But for those that it had at first, such as the schema's version."""
        with self._alone() as connection:
            connection.execute(";".join(f"DELETE FROM {table}" for table in self._rows))
            connection.execute("SELECT setval(oid, 1, false) FROM pg_class WHERE relkind = 'S'")
            for table, rows in self._rows.items():
                for row in rows:
                    connection.execute(f"INSERT INTO {table} VALUES ({', '.join(['%s'] * len(row))})", row)
        return self._url

    @contextlib.contextmanager
    def _alone(self):
        with psycopg.connect(self._url, autocommit=True) as connection:
            others = "datname = current_database() AND pid <> pg_backend_pid()"
            connection.execute(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {others}")
            connection.execute(f"ALTER DATABASE {connection.info.dbname} RESET ALL")
            yield connection
