-- A request keeps what its action declared, so that it can be listed without loading the action's feature.
ALTER TABLE requests ADD COLUMN title TEXT NOT NULL DEFAULT '';
ALTER TABLE requests ADD COLUMN topic_field TEXT NOT NULL DEFAULT '';
ALTER TABLE requests ADD COLUMN recipient_field TEXT NOT NULL DEFAULT '';
UPDATE requests SET recipient_field = 'to' WHERE action = 'mail.send';
UPDATE requests SET title = CASE action
    WHEN 'mail.send' THEN 'Send a mail'
    WHEN 'request.funds' THEN 'More capital'
    WHEN 'request.help' THEN 'A question'
    WHEN 'request.host' THEN 'Access to a host'
    WHEN 'request.purchase' THEN 'A purchase'
    WHEN 'site.deploy' THEN 'Publish a site'
    WHEN 'site.remove' THEN 'Take a site down'
    WHEN 'repo.push' THEN 'Push a repository'
    WHEN 'pay.link' THEN 'Make a payment link'
    WHEN 'pay.refund' THEN 'Refund an order'
    WHEN 'task.deliver' THEN 'A deliverable'
    WHEN 'venture.end' THEN 'End the venture'
    ELSE action
END;
