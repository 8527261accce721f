"""Kedro datasets for what is particular to a study."""
