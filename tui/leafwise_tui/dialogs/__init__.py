"""Dialogs. Each module is imported when one of its dialogs is first opened."""
