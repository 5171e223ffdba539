"""For each task, the section on how held-out predictions go wrong."""
