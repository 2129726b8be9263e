"""The "How it works" tab of each page. Only the idea on show is computed."""

from pages.ui.teaching.glm import glm_ideas
from pages.ui.teaching.imbalance import imbalance_ideas
from pages.ui.teaching.lda import lda_ideas
from pages.ui.teaching.least_squares import regression_ideas
from pages.ui.teaching.logistic import logistic_ideas

__all__ = ["glm_ideas", "imbalance_ideas", "lda_ideas", "logistic_ideas", "regression_ideas"]
