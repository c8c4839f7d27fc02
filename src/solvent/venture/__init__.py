"""A venture's own state: its life, its charter, its shifts and their timetable."""
