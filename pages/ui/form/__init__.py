"""The model form that the pages share."""
