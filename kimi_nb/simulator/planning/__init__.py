"""From a prompt's words to tool calls, or to the reason that there are none."""
