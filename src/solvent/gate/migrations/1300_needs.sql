ALTER TABLE news ADD COLUMN waiting TEXT NOT NULL DEFAULT '';
UPDATE news SET waiting = 'owner' WHERE seq IN (SELECT seq FROM events WHERE kind = 'owner.told');
DELETE FROM notices WHERE key LIKE 'books:order:%' OR key = 'task:stuck';
UPDATE notices SET key = 'need:' || key WHERE key LIKE 'books:%';
