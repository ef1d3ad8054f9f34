"""The IPython side: parse, delegate, stop."""
