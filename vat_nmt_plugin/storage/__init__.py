"""Atomic files, the stored folders and their migrations."""
