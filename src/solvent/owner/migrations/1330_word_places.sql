-- The filters now cover the words of the feed's rows, and say which events have each. They are made again.
DELETE FROM sieves;
ALTER TABLE sieves ADD COLUMN places TEXT NOT NULL DEFAULT '';
