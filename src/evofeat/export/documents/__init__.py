"""The model for people to read: text, HTML, LaTeX and DOT."""
