"""The stages of the pipeline. `table.STAGES` lists them, and each has a module here that plans its jobs."""
