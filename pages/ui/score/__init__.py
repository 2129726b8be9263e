"""The parts of the Score page."""
