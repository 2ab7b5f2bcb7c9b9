"""Running a pipeline on a virtual clock. Nothing here does I/O."""
