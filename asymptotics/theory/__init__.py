"""The paper "Scaling Theory for SlowRunning": from its single-site process to its scaling laws."""
