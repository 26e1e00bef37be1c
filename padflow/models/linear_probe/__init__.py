"""The parts of `robust`: a frozen vision transformer that looks at each view, and a linear head on what it sees."""
