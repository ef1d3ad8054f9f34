"""Turns, history, requests and the engine. No I/O, threads or global state."""
