"""`python -m leafwise_tui`, for where the scripts folder is not on PATH."""

from leafwise_tui.cli import main

main()
