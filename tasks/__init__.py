"""The stages: each loads its inputs, hands what is missing to the library as jobs, and says what to save."""
