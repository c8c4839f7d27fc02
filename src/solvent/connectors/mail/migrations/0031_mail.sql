-- A row is written with the receipt, and its id is the action's. A thread is named by the id of its first sent mail.
CREATE TABLE mail_sent (
    id BIGINT PRIMARY KEY,
    at TIMESTAMPTZ NOT NULL,
    agent TEXT NOT NULL,
    recipient TEXT NOT NULL,
    subject TEXT NOT NULL,
    message_id TEXT NOT NULL,
    thread BIGINT NOT NULL,
    cold INTEGER NOT NULL,
    approved INTEGER NOT NULL,
    answers BIGINT,
    delivers TEXT
);
CREATE INDEX mail_sent_by_recipient ON mail_sent (recipient, id);
CREATE INDEX mail_sent_by_message_id ON mail_sent (message_id);
CREATE INDEX mail_sent_by_thread ON mail_sent (thread);
CREATE INDEX mail_sent_by_time ON mail_sent (at);

CREATE TABLE mail_received (
    id BIGINT PRIMARY KEY,
    seq BIGINT NOT NULL,
    at TIMESTAMPTZ NOT NULL,
    digest TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL CHECK (kind IN ('person', 'bounce', 'auto-reply', 'opt-out', 'withheld')),
    sender TEXT NOT NULL,
    subject TEXT NOT NULL,
    message_id TEXT NOT NULL,
    thread BIGINT,
    suspect INTEGER NOT NULL,
    path TEXT
);
CREATE INDEX mail_received_by_sender ON mail_received (sender, id);
CREATE INDEX mail_received_by_message_id ON mail_received (message_id);
CREATE INDEX mail_received_by_thread ON mail_received (thread);
CREATE INDEX mail_received_by_time ON mail_received (at);

-- By the hash of the mailbox, so that an opt-out outlives the erasure of everything else about a person.
CREATE TABLE mail_marks (
    mailbox TEXT NOT NULL,
    mark TEXT NOT NULL CHECK (mark IN ('opt-out', 'bounced', 'business')),
    address TEXT NOT NULL,
    at TIMESTAMPTZ NOT NULL,
    PRIMARY KEY (mailbox, mark)
);
