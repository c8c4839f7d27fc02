ALTER TABLE mail_received ADD COLUMN uid BIGINT;
ALTER TABLE mail_received ADD COLUMN reading BIGINT;
ALTER TABLE mail_received ADD COLUMN waits TEXT;
ALTER TABLE mail_received ADD COLUMN ruling TEXT;
ALTER TABLE mail_received ADD COLUMN tries INTEGER NOT NULL DEFAULT 0;
UPDATE mail_received SET waits = 'earlier' WHERE kind = 'withheld' AND subject = '';

-- Whom a received mail speaks for. By the hash of the mailbox too, so that a doubt outlives an erasure.
CREATE TABLE mail_parties (
    mail BIGINT NOT NULL,
    mailbox TEXT NOT NULL,
    address TEXT NOT NULL,
    doubted INTEGER NOT NULL,
    PRIMARY KEY (mail, mailbox)
);
CREATE INDEX mail_parties_by_mailbox ON mail_parties (mailbox);
