"""A mission with a deadline: its questions, its reports and its close."""
