"""Conductor's rules."""
