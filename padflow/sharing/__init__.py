"""Handing a dataset to a collaborator, taking one in, and removing a person from it."""
