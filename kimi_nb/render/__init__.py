"""What the user sees. All text from a user, model or tool is escaped in `html.py`."""
