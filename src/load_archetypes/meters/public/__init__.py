"""The three public archives, read as their publishers give them out."""
