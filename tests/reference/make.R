# Rebuilds synthetic.csv and answers.json: run `Rscript make.R` in this folder.
# Needs Debian's r-cran-{brglm2,car,glmnet,jsonlite,mass,nnet,quantreg,sandwich,statmod}.
suppressMessages({library(MASS); library(sandwich); library(splines); library(jsonlite)})

set.seed(20)
n <- 240
d <- data.frame(
  x = round(rnorm(n), 3), z = round(rgamma(n, 4) * 10, 2),
  g = sample(c("a", "b", "c"), n, TRUE), wide = sample(letters[1:9], n, TRUE),
  site = sample(1:20, n, TRUE), w = sample(1:4, n, TRUE), years = round(runif(n, 0.5, 3), 2), total = sample(5:30, n, TRUE)
)
eta <- with(d, 0.5 * x + 0.01 * z + 0.4 * (g == "b") - 0.3 * x * (g == "c"))
d$y <- round(2 + eta + rnorm(n) * (1 + (d$x > 0) / 2), 3)
d$amount <- round(rgamma(n, 6, 6 / (3 + exp(eta))), 3)
d$event <- rbinom(n, 1, plogis(1.5 * eta - 1.5))
d$hits <- rbinom(n, d$total, plogis(eta - 1))
d$count <- rnbinom(n, 2, mu = d$years * exp(eta))
d$cost <- round(rgamma(n, 2 * rpois(n, exp(eta - 1))), 3)
d$class <- c("p", "q", "r")[max.col(cbind(0, eta, 0.5 - eta) - log(-log(matrix(runif(3 * n), n))))]
d$rare <- as.integer(d$event == 0 & runif(n) < 0.08)
write.csv(d, "synthetic.csv", row.names = FALSE)
d <- read.csv("synthetic.csv", stringsAsFactors = TRUE)

answers <- list()
precise <- glm.control(1e-14, 200)
numbers <- function(values) I(unname(as.numeric(values)))
shown <- c(1, 50, 120, 240)

# Coefficients are listed in R's order, which the product shares for these formulas.
note <- function(name, formula, options, fit, covariance = vcov(fit)) {
  is_glm <- inherits(fit, "glm")
  figures <- list(n = nobs(fit), df_resid = df.residual(fit), deviance = deviance(fit))
  if (is_glm) {
    figures <- c(figures, null_deviance = fit$null.deviance, dispersion = summary(fit)$dispersion, theta = fit$theta)
  } else {
    figures <- c(figures, r_squared = summary(fit)$r.squared, adj_r_squared = summary(fit)$adj.r.squared)
  }
  if (is.finite(AIC(fit))) figures <- c(figures, aic = AIC(fit), bic = BIC(fit), log_likelihood = as.numeric(logLik(fit)))
  answer <- list(
    formula = formula, options = options, estimate = numbers(coef(fit)), std_error = numbers(sqrt(diag(covariance))),
    statistics = figures, fitted = numbers(fitted(fit)[shown]), leverage = numbers(hatvalues(fit)[shown]),
    standardised = numbers(rstandard(fit)[shown]), cooks_distance = numbers(cooks.distance(fit)[shown])
  )
  if (missing(covariance)) answer$p_value <- numbers(coef(summary(fit))[, 4])
  answers$fits[[name]] <<- answer
}
general <- function(name, formula, options, family, r_formula = formula, ...) {
  note(name, formula, options, glm(as.formula(r_formula), family, d, control = precise, ...))
}

linear <- list(model = "linear")
note("interaction", "y ~ x*g + log(z)", linear, lm(y ~ x + g + log(z) + x:g, d))
note("wide factor", "y ~ x*wide + g", linear, lm(y ~ x + wide + g + x:wide, d))
note("spline", "y ~ spline(z, 4) + x + x^2", linear, lm(y ~ ns(z, 4) + x + I(x^2), d))
note("no intercept", "y ~ g + sqrt(z) - 1", linear, lm(y ~ g + sqrt(z) - 1, d))
note("slopes within levels", "y ~ g + g:x", linear, lm(y ~ g + g:x, d))
note("weighted", "y ~ x + C(w)", c(linear, weights = "total"), lm(y ~ x + factor(w), d, weights = total))
weighted <- lm(y ~ x + wide, d, weights = w)
logistic <- glm(event ~ x + z + g, binomial("probit"), d, control = precise)
for (kind in c("HC0", "HC1", "HC2", "HC3")) {
  note(paste("weighted", kind), "y ~ x + wide", c(linear, weights = "w", cov = kind), weighted, vcovHC(weighted, kind))
  note(paste("probit", kind), "event ~ x + z + g", list(model = "logistic", link = "probit", cov = kind), logistic, vcovHC(logistic, kind))
}
note("clustered linear", "y ~ x + wide", c(linear, weights = "w", cluster = "site"), weighted, vcovCL(weighted, d$site))
note("clustered probit", "event ~ x + z + g", list(model = "logistic", link = "probit", cluster = "site"), logistic, vcovCL(logistic, d$site))

for (link in c("logit", "probit", "cloglog")) {
  general(link, "event ~ x*g", list(model = "logistic", link = link), binomial(link))
}
general("log-binomial", "event ~ g", list(model = "binomial", link = "log"), binomial("log"))
general("trials", "hits ~ x + g", list(model = "binomial", trials = "total"), binomial, "cbind(hits, total - hits) ~ x + g")
general("quasibinomial", "hits ~ x", list(model = "quasibinomial", trials = "total"), quasibinomial, "cbind(hits, total - hits) ~ x")
general("logistic offset", "event ~ z", list(model = "logistic", offset = "x"), binomial, "event ~ z + offset(x)")
general("poisson", "count ~ x + wide + g", list(model = "poisson", exposure = "years"), poisson, "count ~ x + wide + g + offset(log(years))")
general("poisson sqrt", "count ~ g", list(model = "poisson", link = "sqrt"), poisson("sqrt"))
general("quasipoisson", "count ~ x + g", list(model = "quasipoisson"), quasipoisson)
for (link in c("log", "inverse", "identity")) {
  general(paste("gamma", link), "amount ~ x + g", list(model = "gamma", link = link), Gamma(link))
  general(paste("gaussian", link), "amount ~ x + g", list(model = "gaussian", link = link), gaussian(link))
}
general("inverse gaussian", "amount ~ x + g", list(model = "inverse_gaussian"), inverse.gaussian("log"))
general("tweedie", "cost ~ x + g", list(model = "tweedie", power = 1.4), statmod::tweedie(1.4, 0))
note("gamma weighted", "amount ~ x", list(model = "gamma", weights = "w"), glm(amount ~ x, Gamma("log"), d, weights = w, control = precise))
note("poisson weighted", "count ~ x", list(model = "poisson", weights = "w"), glm(count ~ x, poisson, d, weights = w, control = precise))
note("negative binomial", "count ~ x + g", list(model = "negative_binomial", exposure = "years"),
     glm.nb(count ~ x + g + offset(log(years)), d, control = glm.control(1e-12, 100)))

firth <- glm(event ~ x + rare, binomial, d, method = brglm2::brglmFit, type = "AS_mean", epsilon = 1e-12, maxit = 5000, slowit = 0.2)
answers$firth <- list(estimate = numbers(coef(firth)), std_error = numbers(sqrt(diag(vcov(firth)))))
answers$lad <- numbers(coef(quantreg::rq(y ~ x + z + g, data = d, weights = w)))
classes <- nnet::multinom(class ~ x + g, d, reltol = 1e-15, maxit = 2000, trace = FALSE)
answers$multinomial <- list(estimate = numbers(t(coef(classes))), std_error = numbers(sqrt(diag(vcov(classes)))), aic = AIC(classes))
answers$lda <- lapply(list(data = as.numeric(table(d$class)) / n, equal = rep(1 / 3, 3)), function(prior) {
  fit <- lda(class ~ x + z + g, d, prior = prior)
  list(posterior = unname(predict(fit, d[shown, ])$posterior), shares = fit$svd^2 / sum(fit$svd^2))
})

columns <- model.matrix(~ x + z + years + g, d)[, -1]
shrunk <- function(y, family, alpha) numbers(coef(glmnet::glmnet(columns, y, family, alpha = alpha, lambda = 0.03, thresh = 1e-16)))
answers$penalised <- list(
  "y lasso" = shrunk(d$y, "gaussian", 1), "event lasso" = shrunk(d$event, "binomial", 1), "event ridge" = shrunk(d$event, "binomial", 0),
  "count lasso" = shrunk(d$count, "poisson", 1), "count ridge" = shrunk(d$count, "poisson", 0)
)
answers$gaussian_ridge <- shrunk(d$y, "gaussian", 0)
answers$penalised_classes <- lapply(list(ridge = 0, lasso = 1), function(alpha) {
  fit <- glmnet::glmnet(columns, d$class, "multinomial", alpha = alpha, lambda = 0.03, thresh = 1e-16)
  unname(predict(fit, columns[shown, ], type = "response")[, , 1])
})

crossed <- lm(y ~ x * g + z, d)
answers$joint <- list(
  linear = numbers(head(car::Anova(crossed)[, "Pr(>F)"], -1)),
  logistic = numbers(car::Anova(glm(event ~ x * g + z, binomial, d, control = precise), test.statistic = "Wald")[, 3])
)
answers$nested <- anova(lm(y ~ x, d), crossed)[2, "Pr(>F)"]
answers$gvif <- numbers(car::vif(glm(count ~ x + y + wide + g, poisson, d, control = precise))[, 1])
answers$intervals <- lapply(list(conf = "confidence", pred = "prediction"), function(kind) {
  unname(predict(weighted, d[shown, ], interval = kind, weights = d$w[shown])[, 2:3])
})
write(toJSON(answers, auto_unbox = TRUE, digits = I(12)), "answers.json")
