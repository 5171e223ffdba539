"""From predictions to scores, intervals, a verdict, and their text."""
