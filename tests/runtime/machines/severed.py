"""A writer's link goes down while it sends a batch of rows. PostgreSQL does not count such a session as idle."""

import json
import sys
import time
from pathlib import Path

from solvent.store.database import StoreError
from tests.lab import Lab
from tests.postgres import Postgres
from tests.runtime.machines.cluster import ip


def rows_then_silence():
    yield ["before", "half of a batch"]
    yield ["during", "half of a batch"]
    time.sleep(0.2)  # so that the server has begun on them
    ip("link set lo down")


def main(folder):
    with Postgres() as server:
        lab = Lab(folder / "venture", database=server.url)
        store, severed = lab.venture.store, False
        try:
            with store.write():
                store.connection.execute_many("INSERT INTO public_things VALUES (?, ?)", rows_then_silence())
        except StoreError:
            severed = True
        ip("link set lo up")
        other = lab.open().store
        with other.write():
            other.insert("public_things", key="after", text="another writer")
        print(
            json.dumps({"severed": severed, "kept": [row["key"] for row in other.all("SELECT * FROM public_things")]})
        )
        lab.stack.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
