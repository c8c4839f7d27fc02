-- What a day's page says of money, and the corrections made to it. Empty for a page from before these were kept.
ALTER TABLE journal_days ADD COLUMN money JSON;
ALTER TABLE journal_days ADD COLUMN corrections JSON;
-- Whether the page is known to have agreed with the books, and whether it has changed since it was published.
ALTER TABLE journal_days ADD COLUMN checked INTEGER NOT NULL DEFAULT 0;
ALTER TABLE journal_days ADD COLUMN revised INTEGER NOT NULL DEFAULT 0;
