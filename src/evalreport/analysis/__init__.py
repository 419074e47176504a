"""From checked predictions to a `Result` or a `Comparison`."""
