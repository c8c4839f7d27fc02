"""The page that a buyer returns to, its download, and telling an app who has paid."""
