"""From a dataset's folder to rows of the manifest."""
