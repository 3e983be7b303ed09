"""The command line: one thin file a command. Each imports its libraries late, so that --help is instant."""
