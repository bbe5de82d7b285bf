"""Melodies as small integers: what a model can observe, and what each value means."""
