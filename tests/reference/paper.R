# Rebuilds paper.json from synthetic.csv: run `Rscript paper.R` in this folder.
# Needs Debian's r-cran-{emmeans,jsonlite,proc,rms,sandwich}.
suppressMessages({library(emmeans); library(sandwich); library(splines); library(jsonlite)})
d <- read.csv("synthetic.csv")
tight <- glm.control(1e-13, 100)
out <- list()

compared <- function(grid) {
  figures <- function(found) unname(as.matrix(as.data.frame(found)[, -1][, c(1, 2, 4, 5, 7)]))
  both <- function(adjust) figures(summary(pairs(grid), infer = TRUE, adjust = adjust))
  list(means = figures(summary(grid, infer = TRUE))[, 1:4], tukey = both("tukey"), holm = both("holm"))
}
out$linear <- compared(emmeans(lm(y ~ g * x + wide + ns(z, 3) + rare, d, weights = w), "g"))
fit <- lm(y ~ class * g + log(z), d)
out$robust <- compared(emmeans(fit, "g", vcov. = vcovHC(fit, "HC3")))
fit <- glm(event ~ wide + x + g, binomial, d, control = tight)
out$clustered <- compared(emmeans(fit, "wide", vcov. = vcovCL(fit, d$site)))
fit <- glm(count ~ g + x + I(x^2) + offset(log(years)), poisson, d, control = tight)
out$rate <- compared(emmeans(fit, "g", offset = 0))

fit <- glm(event ~ x * g + z, binomial, d, control = tight)
slopes <- summary(emtrends(fit, "g", "x"))
out$subgroups <- list(estimate = slopes$x.trend, std_error = slopes$SE)
at <- grep(":", names(coef(fit)))
out$subgroups$p <- pchisq(drop(coef(fit)[at] %*% solve(vcov(fit)[at, at], coef(fit)[at])), 2, lower.tail = FALSE)

fit <- glm(event ~ g + class + w, binomial, d, control = tight)
out$tied_area <- as.numeric(pROC::ci.auc(pROC::roc(fit$y, round(fitted(fit), 12), quiet = TRUE), method = "delong"))
set.seed(1)
found <- rms::validate(rms::lrm(event ~ x + z + g + wide, d, x = TRUE, y = TRUE), B = 5000)
out$validated <- as.list(found[c("Dxy", "Slope", "Intercept", "B"), "index.corrected"])
found <- rms::validate(rms::ols(y ~ x + z + g + wide, d, x = TRUE, y = TRUE), B = 5000)
out$validated_linear <- as.list(found[c("R-square", "Slope"), "index.corrected"])

out$table_one <- list(
  welch_t = t.test(x ~ event, d)$p.value, welch_anova = oneway.test(x ~ g, d)$p.value,
  kruskal = kruskal.test(count ~ g, d)$p.value, chi_squared = chisq.test(d$g, d$class, correct = FALSE)$p.value,
  fisher = fisher.test(d$rare, d$event)$p.value, fisher_wide = fisher.test(d$rare, d$g)$p.value
)
write(toJSON(out, auto_unbox = TRUE, digits = I(10)), "paper.json")
