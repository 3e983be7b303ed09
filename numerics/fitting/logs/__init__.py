"""From users' logs to one table of runs. Read `reading` (the entry point), `opening` (the formats) and `columns`."""
