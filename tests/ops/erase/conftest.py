from tests.ops.backup.conftest import office, quick_passphrase

__all__ = ["office", "quick_passphrase"]
