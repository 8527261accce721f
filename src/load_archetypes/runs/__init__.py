"""What surrounds a Kedro run: configuration, the lock, staleness and publishing."""
