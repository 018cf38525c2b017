"""The command line. A command parses options, makes one library call and renders the result."""
