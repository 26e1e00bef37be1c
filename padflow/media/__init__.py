"""Decodes videos and pictures to upright uint8 RGB, and encodes them again."""
