"""How often the search for an equation finds the law behind a table."""
