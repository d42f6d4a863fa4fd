"""Statistical models on arrays, which know nothing of rounds."""
