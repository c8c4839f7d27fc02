INSERT INTO state SELECT 'capital_unconfirmed', value FROM state WHERE key = 'resume_blocked';
