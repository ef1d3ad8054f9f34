"""From a prompt's text to its words and clauses. It knows nothing of tools."""
