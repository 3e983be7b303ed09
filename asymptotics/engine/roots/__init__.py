"""Scales that an equation defines. Read `implicit` (the entry point), then `dominant` (which terms can cancel)."""
