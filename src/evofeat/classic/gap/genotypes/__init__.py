"""GAP's members, each a list of formulas with a flag for each: how they are stored and bred."""
