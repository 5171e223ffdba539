"""C4.5, after Quinlan's "C4.5: Programs for Machine Learning"."""
