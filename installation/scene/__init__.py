"""The calendar, its colours and the day's tracks."""
