"""What scoring needs besides a network. It imports only NumPy, so that an exported model can use it too."""
