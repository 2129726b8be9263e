"""What a fitted model holds, and how that predicts. The kinds of model are in `models`."""
