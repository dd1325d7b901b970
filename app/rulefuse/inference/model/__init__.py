"""A trained model: its bundle, its encoder, head and tagger, and the estimate of its embedding."""
