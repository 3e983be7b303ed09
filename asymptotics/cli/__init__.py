"""The command line: one thin file a command. Each imports its libraries late, so that --help is instant.

Read `main` (the commands and the exit status), `options` (the shared flags) and `output` (tables and JSON) first.
`recipes` turns flags into SGD, `curve_request` and `curves` are what `solve` and `simulate` share, and `workers` runs
the latter's processes.
"""
