"""What an agent arranges for the time between its shifts: jobs, reminders and waits."""
