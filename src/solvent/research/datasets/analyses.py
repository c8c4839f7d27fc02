"""The usual questions about a dataset, each as SQL, so that its answer can be cited and rerun like any query's."""

from collections.abc import Sequence

from solvent.core.errors import SolventError
from solvent.core.text import nearest
from solvent.research.datasets import catalog
from solvent.research.datasets.catalog import Snapshot
from solvent.research.datasets.rows import column_name
from solvent.store.venture import Venture

FAR = 3.5
"""Robust standard deviations from the median, past which a value is an anomaly."""


def _numeric(snapshot: Snapshot) -> list[str]:
    return [name for name, kind in snapshot.fields.items() if kind in ("integer", "number") and name != snapshot.key]


def _key(snapshot: Snapshot) -> str:
    if snapshot.key is None:
        raise SolventError(
            f"No column of {snapshot.dataset} is known to name an entity.", "The owner names one with --key."
        )
    return f'"{snapshot.key}"'


def summary(venture: Venture, dataset: str) -> str:
    snapshot = catalog.latest(venture, dataset)
    parts = [
        f"SELECT '{name}' AS name, '{kind}' AS kind, count(v) AS filled, count(*) - count(v) AS missing, "
        "count(DISTINCT v) AS different, "
        + (
            "min(v) AS least, median(v) AS median, avg(v) AS mean, max(v) AS most, sum(v) AS total"
            if name in _numeric(snapshot)
            else "left(min(v)::VARCHAR, 40) AS first, left(max(v)::VARCHAR, 40) AS last"
        )
        + f' FROM (SELECT "{name}" AS v FROM "{dataset}")'
        for name, kind in snapshot.fields.items()
    ]
    return "\nUNION ALL BY NAME ".join(parts)


def history(venture: Venture, dataset: str, entity: str) -> str:
    """The newest first, so that a long history loses its oldest rows."""
    key, wanted = _key(catalog.latest(venture, dataset)), entity.strip().replace("'", "''")
    return (
        f"FROM \"{dataset}_all\" WHERE lower({key}::VARCHAR) = lower('{wanted}') ORDER BY taken_at DESC, snapshot DESC"
    )


def changes(venture: Venture, dataset: str, start: int | None, end: int | None, outcomes: Sequence[str]) -> str:
    """Each entity that differs, with whether one cause can be told apart, and how many others have that mark."""
    before, after = _pair(venture, dataset, start, end)
    key = _key(after)
    shared = [name for name in after.fields if name in before.fields and name != after.key]
    measured = [*map(column_name, outcomes or catalog.terms(venture, dataset).outcomes)]
    if unknown := next((name for name in measured if name not in shared), None):
        raise SolventError(f"The two snapshots do not both have the outcome {unknown}.", nearest(unknown, shared))
    differs = {name: f'(a."{name}" IS DISTINCT FROM b."{name}")' for name in shared}
    # A date that moved in every row only says when the data was collected.
    for name in (it for it in shared if after.fields[it] in ("date", "time")):
        everywhere = f"SELECT bool_and({differs[name]}) FROM a JOIN b ON a.{key} = b.{key}"
        differs[name] = f"({differs[name]} AND NOT ({everywhere}))"
    causes = " + ".join(["0", *(f"{test}::INT" for name, test in differs.items() if name not in measured)])
    gaps = (f'((a."{it}" IS NULL) {"OR" if it in measured else "<>"} (b."{it}" IS NULL))' for it in shared)
    told = (
        f"CASE WHEN {test} THEN '{name} ' || coalesce(a.\"{name}\"::VARCHAR, 'NULL') || ' to ' "
        f"|| coalesce(b.\"{name}\"::VARCHAR, 'NULL') END"
        for name, test in differs.items()
    )
    missed = catalog.missed(venture, dataset, before.taken_at, after.taken_at)
    return f"""WITH a AS (FROM "{dataset}_all" WHERE snapshot = {before.id}),
b AS (FROM "{dataset}_all" WHERE snapshot = {after.id}),
changed AS (
  SELECT coalesce(a.{key}, b.{key}) AS entity,
    CASE WHEN a.{key} IS NULL THEN 'new' WHEN b.{key} IS NULL THEN 'gone'
      WHEN {not measured} THEN 'no outcome is named'
      WHEN {" OR ".join(["false", *gaps])} THEN 'a value is missing' WHEN {causes} > 1 THEN 'several causes'
      WHEN {causes} = 0 THEN 'no cause seen' WHEN {missed} > 0 THEN 'an observation was missed' ELSE 'one cause'
    END AS why,
    CASE WHEN a.{key} = b.{key} THEN concat_ws(', ', {", ".join(["NULL", *told])}) END AS change
  FROM a FULL JOIN b ON a.{key} = b.{key}
  WHERE a.{key} IS NULL OR b.{key} IS NULL OR {" OR ".join(["false", *differs.values()])})
SELECT entity, CASE why WHEN 'one cause' THEN 'clean' WHEN 'several causes' THEN 'confounded' ELSE 'insufficient' END
  AS mark, why, change, count(*) OVER (PARTITION BY mark) AS with_this_mark
FROM changed ORDER BY row_number() OVER (PARTITION BY mark ORDER BY entity), mark"""


def _pair(venture: Venture, dataset: str, start: int | None, end: int | None) -> tuple[Snapshot, Snapshot]:
    """By default the latest, and the one before it."""
    last = end or catalog.latest(venture, dataset).id
    taken = {it.id: it for it in catalog.snapshots(venture, dataset)}
    earlier = list(taken)[: list(taken).index(last)] if last in taken else []
    if not earlier or (start and start not in earlier):
        known = ", ".join(map(str, list(taken)[-20:])) or "none"
        raise SolventError(f"Changes need two snapshots of {dataset}, the earlier first.", f"It has: {known}.")
    return taken[start or earlier[-1]], taken[last]


def anomalies(venture: Venture, dataset: str) -> str:
    """Values, and changes since the snapshot before, that lie far from the rest."""
    *earlier, snapshot = catalog.snapshots(venture, dataset, 2) or [catalog.latest(venture, dataset)]
    if not (numeric := _numeric(snapshot)):
        raise SolventError(f"{dataset} has no column of numbers.")
    key = f'"{snapshot.key or next(iter(snapshot.fields))}"'
    series = [f'SELECT {key} AS entity, \'{it}\' AS what, "{it}"::DOUBLE AS value FROM "{dataset}"' for it in numeric]
    series += [
        f'SELECT {key}, \'change in {name}\', b."{name}" - a."{name}" FROM "{dataset}" b '
        f'JOIN "{dataset}_all" a USING ({key}) WHERE a.snapshot = {before.id} AND a."{name}" <> b."{name}"'
        for before in earlier
        for name in numeric
        if snapshot.key and name in _numeric(before)
    ]
    # Money and counts have long tails, so distance is measured between signed logarithms.
    each = (
        f"""(WITH s AS NOT MATERIALIZED (
  SELECT *, sign(value) * ln(1 + abs(value)) AS size FROM ({one}) t(entity, what, value)),
  m AS (SELECT quantile_disc(size, 0.5) AS middle, mad(size) AS mad FROM s HAVING count(value) >= 8),
  d AS (SELECT if(any_value(mad) > 0, 1.4826 * any_value(mad), 1.2533 * avg(abs(size - middle))) AS spread FROM s, m)
SELECT entity, what, value, round(sign(middle) * (exp(abs(middle)) - 1), 6) AS usual,
  round(abs(size - middle) / spread, 1) AS distance FROM s, m, d
WHERE spread > 0 AND distance > {FAR})"""
        for one in series
    )
    return f"FROM ({' UNION ALL '.join(each)}) ORDER BY distance DESC, what, entity"
