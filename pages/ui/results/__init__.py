"""What the model pages show of a fit."""
