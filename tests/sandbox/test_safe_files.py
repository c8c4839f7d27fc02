import os
import threading
from contextlib import suppress

import pytest

from solvent.core.errors import SolventError
from solvent.sandbox import safe_files


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "workspace"
    (root / "site").mkdir(parents=True)
    (root / "site/index.html").write_text("hello")
    (tmp_path / ".env").write_text("secret")
    (root / "to-file").symlink_to(tmp_path / ".env")
    (root / "to-folder").symlink_to(tmp_path)
    os.mkfifo(root / "fifo")
    return root


@pytest.mark.parametrize("path", ["site/index.html", "./site//index.html", "/workspace/site/index.html"])
def test_a_path_is_read_as_the_agent_writes_it(root, path):
    assert safe_files.read(root, path, 5) == b"hello"
    assert safe_files.head(root, path, 2) == b"he"
    assert [entry.path for entry in safe_files.walk(root, path)] == [safe_files.normal(path)] == ["site/index.html"]
    with pytest.raises(SolventError, match="larger than 4 bytes"):
        safe_files.read(root, path, 4)


@pytest.mark.parametrize(
    "path",
    [
        *("to-file", "to-folder/.env", "../.env", "site/../../.env", "/workspace/../.env", "/workspacesite/index.html"),
        *("/site/index.html", "fifo", "fifo/a", "site", "", "missing", "a\0b", "\udcff", "x" * 5000),
    ],
    ids=lambda path: ascii(path[:30]),
)
def test_only_a_regular_file_inside_is_read(root, path):
    with pytest.raises(SolventError):
        safe_files.read(root, path, 100)
    assert safe_files.head(root, path, 100) is None


def test_walk_lists_regular_files_in_order_and_nothing_else(root):
    safe_files.write(root, "b/run", b"", executable=True)
    safe_files.write(root, "é.txt", b"12")
    safe_files.write(root, "b/node_modules/x", b"")
    safe_files.write(root, "d/" * 60 + "deep", b"")
    (root / os.fsdecode(b"\xff")).touch()
    found = [(entry.path, entry.size, entry.executable) for entry in safe_files.walk(root, skip={"node_modules"})]
    assert found == [("b/run", 0, True), ("site/index.html", 5, False), ("é.txt", 2, False)]
    assert not [
        *safe_files.walk(root, "to-folder"),
        *safe_files.walk(root, "to-folder/.env"),
        *safe_files.walk(root, "no/such"),
    ]


def test_write_and_remove_act_on_a_link_and_never_through_it(root, tmp_path):
    safe_files.write(root, "to-file", b"new")
    for change in (
        lambda: safe_files.write(root, "to-folder/.env", b"new"),
        lambda: safe_files.remove(root, "to-folder/.env"),
    ):
        with pytest.raises(SolventError, match="link"):
            change()
    with pytest.raises(SolventError, match="directory"):
        safe_files.write(root, "site", b"new")
    safe_files.remove(root, "to-folder")
    safe_files.remove(root, "no/such")
    assert (tmp_path / ".env").read_text() == "secret"
    assert [entry.path for entry in safe_files.walk(root)] == ["site/index.html", "to-file"]


def test_swapping_a_folder_for_a_link_in_mid_read_gains_nothing(root):
    safe_files.write(root, "real/.env", b"harmless")
    done = threading.Event()

    def swap():
        while not done.is_set():
            for name in ("real", "to-folder"):
                with suppress(OSError):
                    (root / name).rename(root / "swapped")
                    (root / "swapped").rename(root / name)

    swapper = threading.Thread(target=swap)
    swapper.start()
    seen = {safe_files.head(root, "swapped/.env", 100) for _ in range(3000)}
    done.set()
    swapper.join()
    assert seen <= {b"harmless", None}
