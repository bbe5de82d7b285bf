"""Models of the next note, and their files."""
