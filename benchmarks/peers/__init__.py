"""Other people's models, run as black boxes."""
