"""Features, their penalties, the N+ operations that propose them, and the solvers."""
