"""Runs one SELECT over the snapshots, and lets it reach nothing else. It runs in the engine's process."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from duckdb import DuckDBPyConnection

from solvent.core.errors import SolventError
from solvent.core.text import clip, nearest
from solvent.research.datasets.columns import literal
from solvent.research.datasets.result import Result, Value

Node = dict[str, Any]
_TABLE_FUNCTIONS = ("range", "generate_series", "unnest", "json_each", "json_tree")
_UNREPEATABLE = re.compile(
    r"random|setseed|now|today|uuid(v\d)?|gen_random_uuid|sleep_ms|write_log|getenv|getvariable|json_serialize_plan|"
    r"(get_)?current_\w+|pg_\w+|\w*transaction\w*|txid_current"
)


@dataclass(frozen=True)
class Select:
    sql: str
    zone: str
    scratch: str
    snapshots: dict[str, list[tuple[int, str, str, dict[str, str]]]]
    """By dataset, oldest first: the id, when it was taken, the file and the fields."""
    rows: int
    size: int
    """Characters in the whole result."""


def select(db: DuckDBPyConnection, job: Select) -> Result:
    nodes = list(_nodes(_parsed(db, job.sql)))
    read = _tables(nodes, job)
    files = []
    for table, dataset in read.items():
        taken = job.snapshots[dataset][-1:] if table == dataset else job.snapshots[dataset]
        parts = [_part(*snapshot, dated=table != dataset) for snapshot in taken]
        db.execute(f'CREATE VIEW "{table}" AS {" UNION ALL BY NAME ".join(parts)}')
        files += [snapshot[2] for snapshot in taken]
    db.execute(f"SET allowed_paths = [{', '.join(map(literal, files))}]")
    db.execute("SET enable_external_access = false; SET lock_configuration = true")
    found = db.sql(job.sql).limit(job.rows + 1)
    names = [clip(name, 80) for name in found.columns]
    fetched, kept, size = found.fetchall(), [], len(str(names))
    for row in fetched[: job.rows]:
        values = [_value(value) for value in row]
        if (size := size + len(str(values))) > job.size:
            break
        kept.append(values)
    if size > job.size and not kept:
        raise SolventError("One row is too large to show.", "Select fewer columns.")
    return Result(names, kept, len(kept) < len(fetched), sorted(set(read.values())), any(map(_types_in, nodes)))


def _parsed(db: DuckDBPyConnection, sql: str) -> Any:
    tree = json.loads(db.execute("SELECT json_serialize_sql(?)", [sql]).fetchall()[0][0])
    if tree["error"] and tree.get("error_type") == "parser":
        raise SolventError(f"The SQL is not valid: {clip(tree['error_message'], 300)}")
    if tree["error"] or [it.type.name for it in db.extract_statements(sql)] != ["SELECT"]:
        raise SolventError("Only one SELECT can run: datasets are read-only.")
    return tree


def _nodes(tree: Any) -> Iterator[Node]:
    waiting = [tree]
    while waiting:
        item = waiting.pop()
        if isinstance(item, dict):
            yield item
            waiting += item.values()
        elif isinstance(item, list):
            waiting += item


def _tables(nodes: list[Node], job: Select) -> dict[str, str]:
    """The tables that it reads, each with its dataset."""
    known = {f"{dataset}{suffix}": dataset for dataset in job.snapshots for suffix in ("", "_all")}
    own = {entry["key"].lower() for node in nodes for entry in node.get("cte_map", {}).get("map", ())}
    read = {}
    for node in nodes:
        kind, function = node.get("type"), node.get("function_name", "").lower()
        if kind == "TABLE_FUNCTION" and (name := node["function"].get("function_name")) not in _TABLE_FUNCTIONS:
            raise SolventError(f"{name}() cannot be used: a query reads only the datasets.", nearest("", known))
        if _UNREPEATABLE.fullmatch(function):
            raise SolventError(f"{function}() cannot be used: a query must give the same result when it is rerun.")
        if kind == "BASE_TABLE":
            name = ".".join(node["qualified_name"]["path"]).lower()
            if name in known:
                read[name] = known[name]
            elif name not in own or re.match(r"duckdb_|pg_|pragma_|sqlite_|.*[./]", name):
                raise SolventError(f"There is no table {name[:60]!r}.", nearest(name, known))
    return read


def _part(number: int, taken_at: str, file: str, fields: dict[str, str], *, dated: bool) -> str:
    chosen = [f'NULL AS "{name}"' if kind == "empty" else f'"{name}"' for name, kind in fields.items()]
    dates = [f"{number} AS snapshot", f"{literal(taken_at)}::TIMESTAMPTZ AS taken_at"] if dated else []
    return f"SELECT {', '.join([*dates, *chosen])} FROM read_parquet({literal(file)})"


def _types_in(node: Node) -> bool:
    """Whether a result is made of nothing but a number in the SQL. 0 and 1 are idioms, as in EXISTS (SELECT 1)."""
    for item in (*node.get("select_list", ()), *(node["values"] if node.get("type") == "EXPRESSION_LIST" else ())):
        inner = list(_nodes(item))
        if any(it.get("class") in ("COLUMN_REF", "STAR", "SUBQUERY", "WINDOW") for it in inner):
            continue
        written = (str(it["literal"].get("text")) for it in inner if "literal" in it)
        counts = any(it.get("function_name") in ("count", "count_star") for it in inner)
        if not counts and any(
            re.fullmatch(r"-?\.?\d[\d._]*(e-?\d+)?", text) and text not in ("0", "1") for text in written
        ):
            return True
    return False


def _value(value: object) -> Value:
    if isinstance(value, float | Decimal):
        if not math.isfinite(value):
            return None  # a division by zero
        # Twelve digits hide the error that a sum of binary fractions gathers.
        number = round(float(value), 2) if abs(float(value)) >= 1e10 else float(f"{float(value):.12g}")
        return int(number) if number.is_integer() and abs(number) < 2**53 else number
    if value is None or isinstance(value, int):
        return value
    return value.isoformat() if isinstance(value, date) else clip(str(value), 300)
