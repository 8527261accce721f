"""Search and audit clusterings of smart-meter readings."""
