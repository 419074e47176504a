"""Where and when a model fails: the search for weak spots, and the timeline."""
