"""Bytes on disk: Parquet tables, per-video feature files and the receipts that decide what is recomputed."""
