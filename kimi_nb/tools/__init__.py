"""Python functions as tools for the model."""
