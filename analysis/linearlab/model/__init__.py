"""The fitted model as a record: it predicts, and it is saved as JSON."""

from linearlab.model.record import FORMAT, Model, load_model

__all__ = ["FORMAT", "Model", "load_model"]
