"""Types and helpers that every layer shares. Nothing here imports a heavy library."""
