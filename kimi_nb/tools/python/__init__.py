"""`run_python`: the model's code, run in the user's own namespace."""
