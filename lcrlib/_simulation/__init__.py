"""Answers by playing games."""
