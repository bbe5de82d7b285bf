"""The door to music21's features framework: extractors, the trainer, and table writers."""
