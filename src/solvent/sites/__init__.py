"""Sites, whoever hosts them: `site.deploy`, the register of what is published, and its evidence."""
