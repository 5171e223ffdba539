"""The search driver and one search for each method."""
