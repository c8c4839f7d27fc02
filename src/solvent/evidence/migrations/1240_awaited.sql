-- When this person last wrote or was written to. NULL once they have paid.
ALTER TABLE marks ADD COLUMN awaited_at TIMESTAMPTZ;
UPDATE marks SET awaited_at = at WHERE state = 'reported';
