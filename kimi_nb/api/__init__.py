"""What Python users hold. It joins the layers below, and drives the engine."""
