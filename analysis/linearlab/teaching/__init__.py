"""Pictures of how the models work, drawn from the data in hand."""
