"""Files in, clean readings out."""
