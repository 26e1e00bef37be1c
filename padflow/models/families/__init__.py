"""Base classes that leave a plug-in only its own idea to state."""
