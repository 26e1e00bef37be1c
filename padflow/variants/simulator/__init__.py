"""The screen, paper and camera behind the `replay` and `print` variants.

`draws` turns a seed into a `Take`. A `Shot` films frames with it: `framing` places the picture, a `surface` turns it
into light, and the `sensor` turns light back into pixels. `clips` and `still` are the two ways in.
"""
