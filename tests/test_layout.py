"""The rules of the layout that import-linter cannot see."""

import ast
import re
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import solvent

SOURCE = Path(solvent.__file__).parent
MODULES = {str(path.relative_to(SOURCE)): ast.parse(path.read_text()) for path in sorted(SOURCE.rglob("*.py"))}
FOLDER_OF_TABLE = {
    table: f"{path.parents[1].relative_to(SOURCE)}/"
    for path in SOURCE.rglob("migrations/*.sql")
    for table in re.findall(r"CREATE TABLE (\w+)", path.read_text())
}
SHARED_TABLES = {"events", "bodies"}
IN_SQL = re.compile(r"\b(?:FROM|JOIN|INTO|UPDATE|TABLE|ON) (\w+)")
UNTYPED = {"data", "frozen", "args", "receipt", "row"}


def nodes(kind):
    return ((name, node) for name, tree in MODULES.items() for node in ast.walk(tree) if isinstance(node, kind))


def is_text(node):
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def last_name(node):
    return getattr(node, "attr", None) or getattr(node, "id", None)


def calls(receiver, *methods):
    for name, node in nodes(ast.Call):
        if last_name(node.func) in methods and (last_name(getattr(node.func, "value", None)) or "").endswith(receiver):
            yield name, node


def table_uses():
    """The module, line and table of each."""
    written = [
        (name, node.lineno, table)
        for name, node in nodes(ast.Constant)
        if is_text(node)
        for table in IN_SQL.findall(node.value)
    ]
    named = calls("store", "insert", "add", "update", "next_id", "by_id")
    written += [(name, node.lineno, arg.value) for name, node in named for arg in node.args[:2] if is_text(arg)]
    return [use for use in written if use[2] in FOLDER_OF_TABLE.keys() - SHARED_TABLES]


def lookups_by_string():
    """Into rows, event data, arguments and `frozen`. A query that gives untyped rows counts as one."""
    for name, node in nodes(ast.Subscript):
        if is_text(node.slice) and last_name(node.value) in UNTYPED:
            yield name, node
    for name, node in nodes(ast.Call):
        if last_name(node.func) == "get" and last_name(getattr(node.func, "value", None)) in UNTYPED:
            yield name, node
    yield from calls("store", "all", "one")


def test_a_table_is_named_only_in_the_folder_that_made_it():
    assert [use for use in table_uses() if not use[0].startswith(FOLDER_OF_TABLE[use[2]])] == []


def test_a_table_has_one_module():
    modules = defaultdict(set)
    for name, _, table in table_uses():
        modules[table].add(name)
    assert {table: names for table, names in modules.items() if len(names) > 1} == {}


def test_small_values_are_read_and_written_as_facts():
    assert {name for name, _ in calls("store", "get", "put", "forget")} == {"store/facts.py"}


def test_few_lookups_go_by_string():
    """In Solvent's own records. OpenClaw's files and the stand-ins' JSON have other people's shapes."""
    foreign = ("ops/openclaw/", "audit/openclaw.py", "rehearsal/services/")
    found = [f"{name}:{node.lineno}" for name, node in lookups_by_string() if not name.startswith(foreign)]
    assert len(found) <= 45, found


def imported_by(tree):
    """Wherever the import stands: in a function or under TYPE_CHECKING too."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                dotted = f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
                path = dotted.removeprefix("solvent.").replace(".", "/")
                if dotted.startswith("solvent."):
                    yield from {f"{path}.py", f"{path.rpartition('/')[0]}.py"} & MODULES.keys()


def test_no_modules_import_each_other_in_a_cycle():
    imports = {name: set(imported_by(tree)) for name, tree in MODULES.items()}
    assert {"store/venture.py", "core/layout.py"} <= imports["runtime/wiring.py"]
    TopologicalSorter(imports).prepare()  # its CycleError names the modules
