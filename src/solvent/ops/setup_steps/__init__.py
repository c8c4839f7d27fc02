"""The set-up of what every venture has: its business, money, model and seller."""
