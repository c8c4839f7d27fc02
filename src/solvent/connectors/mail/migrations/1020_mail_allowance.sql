-- Each mail that went unasked, with the received mail whose allowance it used.
CREATE TABLE mail_unasked (action BIGINT PRIMARY KEY, received BIGINT NOT NULL);
CREATE INDEX mail_unasked_by_received ON mail_unasked (received);
INSERT INTO mail_unasked
SELECT id, received FROM (
    SELECT id, COALESCE(answers, (
        SELECT MAX(mail_received.id) FROM mail_received
        WHERE sender = recipient AND kind = 'person' AND mail_received.at <= mail_sent.at
    )) AS received
    FROM mail_sent WHERE approved = 0 AND delivers IS NULL
) AS earlier WHERE received IS NOT NULL;
