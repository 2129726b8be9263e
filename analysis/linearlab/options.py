"""The values that options take. This imports nothing heavy, so that `linearlab fit --help` can list them at once."""

from typing import Literal

Link = Literal["identity", "log", "logit", "probit", "cloglog", "inverse", "sqrt"]
Method = Literal["firth", "ridge", "lasso", "elastic_net", "lad"]
PENALTIES = ("ridge", "lasso", "elastic_net")
Solver = Literal["gd", "sgd", "steepest", "cg", "newton", "bfgs"]
Covariance = Literal["HC0", "HC1", "HC2", "HC3"]
Rebalance = Literal["weights", "undersample", "oversample", "smote"]
Scaling = Literal["none", "standard", "whiten"]
Period = Literal["year", "quarter", "month", "week", "day"]
Rule = Literal["manual", "f_beta", "precision", "recall", "false_positive_rate", "alerts", "odds", "cost"]
Adjustment = Literal["tukey", "holm"]
