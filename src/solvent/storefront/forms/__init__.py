"""Messages from HTML forms. They take the way of incoming mail, but nothing in them proves who wrote."""
