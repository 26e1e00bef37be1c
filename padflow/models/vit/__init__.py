"""What `pretrained` and `robust` share: a vision transformer, its low-rank adapter, and a head that names the cue."""
