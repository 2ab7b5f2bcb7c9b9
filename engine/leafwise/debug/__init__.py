"""The whole debugger, without a screen. `debugger.Debugger` is the way in."""
