"""The terminal side of Leafwise: the command line and the debugger screen."""
