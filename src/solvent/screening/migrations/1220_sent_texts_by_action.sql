CREATE INDEX sent_texts_by_action ON sent_texts (action);
