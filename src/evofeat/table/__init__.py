"""Reading tables, and the schema that turns them into numbers."""
