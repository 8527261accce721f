"""Search and audit clusterings of smart-meter readings."""

__version__ = "0.1.0"
