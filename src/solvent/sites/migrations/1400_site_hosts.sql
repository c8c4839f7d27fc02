ALTER TABLE sites ADD COLUMN host TEXT NOT NULL DEFAULT 'cloudflare';
-- The list of features that have been on cannot name this one. Without the list, all are asked for their evidence.
DELETE FROM state WHERE key = 'features' AND EXISTS (SELECT 1 FROM sites);
