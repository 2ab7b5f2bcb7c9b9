"""The causes of a graph's findings, and what to change."""
