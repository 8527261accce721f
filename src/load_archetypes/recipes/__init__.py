"""Scalers, reducers and clusterers, and the `Recipe` that names one pipeline of them."""
