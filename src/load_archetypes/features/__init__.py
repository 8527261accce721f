"""Readings to feature sets."""
