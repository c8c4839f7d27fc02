"""Moving a venture from SQLite to PostgreSQL."""

import json
from contextlib import ExitStack, closing
from uuid import uuid4

from solvent.core import locks
from solvent.core.errors import SolventError
from solvent.core.files import save
from solvent.ops.events import DatabaseMoved
from solvent.store import migrate
from solvent.store.copies import copy_rows
from solvent.store.database import Store, StoreError
from solvent.store.log import Log
from solvent.store.postgres import PostgresConnection
from solvent.store.venture import Venture
from solvent.venture import shifts

OLDEST_SERVER = 14
_SEAL = "CREATE TRIGGER moved BEFORE INSERT ON events BEGIN SELECT RAISE(ABORT, 'moved to PostgreSQL'); END"


def to_postgres(venture: Venture, secret: str) -> str:
    """`secret` names the URL. Gives the venture's schema. Until the last step, SQLite stays the one in use."""
    folder, source = venture.folder, venture.store
    if folder.postgres.exists():
        raise SolventError("This venture is in PostgreSQL already.")
    schema = f"solvent_{uuid4().hex[:16]}"
    with ExitStack() as held:
        quiet = all(held.enter_context(locks.trying(lock)) for lock in (folder.run_lock, folder.lock("approved")))
        if not quiet or shifts.lease_all(venture, venture.settings.staff, held):
            raise SolventError("The venture is running.", "End `solvent run` and any `wake` first.")
        target = held.enter_context(closing(Store(PostgresConnection(venture.secrets.require(secret), schema), str)))
        _require_fit(target, secret)
        with source.write():
            with target.write():
                target.run(f"CREATE SCHEMA {schema}")
                migrate.apply(target, migrate.applied(source), venture.migrations)
                copy_rows(source, target)
                log = Log(target, venture.clock)
                if log.head() != venture.log.head() or next(log.faults(), None):
                    raise SolventError(
                        "The copy of the log does not verify, so nothing was moved.", "Run `solvent verify`."
                    )
                log.append(DatabaseMoved(schema=schema))
            # A command that has the old file open must fail, not write what nobody will read.
            source.run(_SEAL)
            save(folder.postgres, json.dumps({"secret": secret, "schema": schema}).encode())
    source.run("PRAGMA wal_checkpoint(TRUNCATE)")  # closing does this only if nobody else has the file open
    venture.close()
    folder.database.rename(folder.state / "before-postgres.db")
    return schema


def _require_fit(target: Store, secret: str) -> None:
    try:
        version = int(target.value("SHOW server_version_num"))
    except StoreError as error:
        form = "postgresql://USER:PASSWORD@HOST/NAME"
        raise SolventError(
            f"Nothing was moved. {error.cause}", f"Check the server, and that {secret} is {form}."
        ) from None
    if version < OLDEST_SERVER * 10_000:
        raise SolventError(f"This PostgreSQL is older than version {OLDEST_SERVER}.", "Upgrade it first.")
    if (encoding := target.value("SHOW server_encoding")) != "UTF8":
        fix = "Use one made with `createdb --encoding UTF8 --locale C --template template0 NAME`."
        raise SolventError(f"This database's encoding is {encoding}, which cannot hold every text.", fix)
    if not target.value("SELECT has_database_privilege(current_database(), 'CREATE')"):
        raise SolventError("This role may not create a schema.", "Run `GRANT CREATE ON DATABASE NAME TO ROLE`.")
