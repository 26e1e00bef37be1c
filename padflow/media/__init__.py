"""Pixels in and out: upright uint8 RGB from any ordinary video or picture, and back."""
