"""The audit looks for ways in which a good result could be had without detecting attacks."""
