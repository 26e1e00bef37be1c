"""From scores to numbers: error rates, intervals, score files and the audit.

`scores`, `metrics`, `advice` and `score_files` need NumPy alone, so that `padflow metrics` starts quickly.
"""
