"""Devices, ranks and jobs."""
