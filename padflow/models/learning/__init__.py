"""What training shares among models, short of torch: examples, augmentation, checks on dev, embeddings."""
