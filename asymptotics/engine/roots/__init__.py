"""Scales that an equation defines.

Read `implicit` (the entry point), `dominant` (the scales at which terms can cancel, and the series that follows),
`finite` (the roots of the leading equation at one scale) and `crossings` (the search for further roots).
"""
