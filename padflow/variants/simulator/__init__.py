"""The screen, paper and camera behind the `replay`, `print` and `mask` variants. Start at `clips` or `still`.

`draws` turns a seed into `SimulationParams`, from which a `Renderer` renders frames: `framing` places the picture,
`surfaces` turns it into light, and `sensor` turns the light back into pixels.
"""
