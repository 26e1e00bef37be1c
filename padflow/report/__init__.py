"""Pages and tables for people to read. Importing this package loads no plotting library."""
