"""The finishing that turns the search's sum of effects into bands worth whole points."""
