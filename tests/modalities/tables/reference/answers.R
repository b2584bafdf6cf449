# Writes trial.csv, visits.csv and eyes.csv, which are simulated, and R's answers for them to answers.json.
# Run it in this folder: Rscript answers.R. It needs the packages survival, pROC, sandwich and jsonlite.
library(survival)
set.seed(7)
n <- 120
arm <- sample(c("A", "B"), n, TRUE)
b <- arm == "B"
age <- round(rnorm(n, 60 + 5 * b, 10))
lives <- rexp(n, exp(0.7 * b + 0.03 * (age - 60)) / 30)
lost <- runif(n, 5, 80)
sbp <- round(90 + 0.7 * age + 4 * b + rnorm(n, 0, 8), 1)
trial <- data.frame(
  arm, site = sample(c("north", "south", "west"), n, TRUE), age, sbp,
  cuff = round(2 + 1.03 * sbp + rnorm(n, 0, 3), 1), crp = round(rlnorm(n, 1 + 0.8 * b), 1),
  cured = ifelse(runif(n) < 0.3 + 0.3 * b, "yes", "no"), rash = ifelse(runif(n) < 0.01 + 0.08 * b, "yes", "no"),
  months = ceiling(pmin(lives, lost)), died = as.integer(lives < lost)
)
own <- rnorm(30)
visit <- rep(0:2, each = 30)
visits <- data.frame(
  patient = rep(1:30, 3), visit = c("a", "b", "c")[visit + 1],
  hb = round(13 + 2 * own + 0.4 * visit + rnorm(90, 0, 0.5), 2),
  crp = round(exp(2 * own + 0.4 * visit + rnorm(90, 0, 0.4)), 5),
  cough = ifelse(runif(90) < 0.3 + 0.25 * visit, "yes", "no")
)
write.csv(trial, "trial.csv", row.names = FALSE, quote = FALSE)
write.csv(visits, "visits.csv", row.names = FALSE, quote = FALSE)

wald <- function(fit, term, back = identity, interval = confint.default) {
  row <- summary(fit)$coefficients[term, ]
  list(effect = back(row[[1]]), interval = back(interval(fit)[term, ]), p = row[[length(row)]])
}
tested <- function(test, effect) list(p = test$p.value, effect = effect, interval = test$conf.int)
passing_bablok <- function(x, y) {
  sorted <- order(x, y); x <- x[sorted]; y <- y[sorted]
  pairs <- combn(length(x), 2)
  s <- (y[pairs[2, ]] - y[pairs[1, ]]) / (x[pairs[2, ]] - x[pairs[1, ]])
  s <- sort(s[!is.nan(s) & abs(s + 1) > 1e-9])
  k <- sum(s < -1); m <- length(s)
  m1 <- round((m - qnorm(0.975) * sqrt(n * (n - 1) * (2 * n + 5) / 18)) / 2)
  slope <- if (m %% 2) s[(m + 1) / 2 + k] else mean(s[m / 2 + k + 0:1])
  list(slope = slope, interval = s[c(m1, m - m1 + 1) + k], intercept = median(y - slope * x))
}
first <- visits[visits$visit == "a", ]
second <- visits[visits$visit == "b", ]
answers <- with(trial, {
  yes <- table(arm, cured)[, "yes"]
  size <- table(arm)
  share <- as.vector(yes / size)
  wilson <- sapply(1:2, function(i) prop.test(yes[[i]], size[[i]], correct = FALSE)$conf.int)
  newcombe <- diff(share) + c(-1, 1) * sqrt((share[2] - wilson[, 2])^2 + (rev(wilson[, 1]) - share[1])^2)
  curves <- survfit(Surv(months, died) ~ arm)
  roc <- pROC::roc(arm, crp, levels = c("A", "B"), direction = "<")
  best <- pROC::coords(roc, "best", transpose = FALSE)[1, ]
  spearman <- cor.test(age, sbp, method = "spearman", exact = FALSE)
  list(
    by_arm = list(
      sbp = tested(t.test(sbp[b], sbp[!b]), mean(sbp[b]) - mean(sbp[!b])),
      crp = tested(wilcox.test(crp[b], crp[!b], conf.int = TRUE, exact = FALSE), median(outer(crp[b], crp[!b], "-"))),
      cured = list(p = chisq.test(arm, cured, correct = FALSE)$p.value, effect = diff(share), interval = newcombe),
      rash = list(p = fisher.test(arm, rash)$p.value),
      site = list(p = chisq.test(arm, site)$p.value, effect = sqrt(chisq.test(arm, site)$statistic[[1]] / n))
    ),
    by_site = list(
      sbp = list(p = oneway.test(sbp ~ site)$p.value, effect = summary(lm(sbp ~ site))$r.squared),
      crp = list(p = kruskal.test(crp ~ site)$p.value)
    ),
    adjusted = list(
      sbp = wald(lm(sbp ~ arm + age + site), "armB", interval = confint),
      cured = wald(glm(cured == "yes" ~ arm + age + site, binomial, epsilon = 1e-14), "armB", exp),
      months = wald(coxph(Surv(months, died) ~ arm + age + site), "armB", exp)
    ),
    spearman = list(p = spearman$p.value, effect = spearman$estimate[[1]]),
    log_rank = pchisq(survdiff(Surv(months, died) ~ arm)$chisq, 1, lower.tail = FALSE),
    log_rank_by_site = pchisq(survdiff(Surv(months, died) ~ site)$chisq, 2, lower.tail = FALSE),
    hazard = wald(coxph(Surv(months, died) ~ arm), "armB", exp),
    medians = unname(summary(curves)$table[, c("median", "0.95LCL", "0.95UCL")]),
    curves = list(at_risk = curves$n.risk, survival = curves$surv, low = curves$lower),
    roc = list(auc = as.vector(pROC::ci.auc(roc)), sensitivity = best$sensitivity, specificity = best$specificity),
    bias = tested(t.test(cuff, sbp, paired = TRUE), mean(cuff - sbp)),
    limits = mean(cuff - sbp) + c(-1.96, 1.96) * sd(cuff - sbp),
    passing_bablok = passing_bablok(sbp, cuff),
    paired = list(
      hb = tested(t.test(second$hb, first$hb, paired = TRUE), mean(second$hb - first$hb)),
      crp = with(wilcox.test(second$crp, first$crp, paired = TRUE, conf.int = TRUE), list(p = p.value, effect = estimate[[1]])),
      cough = list(p = mcnemar.test(table(first$cough, second$cough), correct = FALSE)$p.value)
    ),
    friedman = friedman.test(hb ~ visit | patient, visits)$p.value
  )
})

# Up to three rows of a patient, each an outcome of its own.
patient <- rep(1:60, sample(1:3, 60, TRUE))
m <- length(patient)
frail <- rnorm(60)[patient]
treated <- rbinom(m, 1, 0.5)
lasts <- rexp(m, exp(frail - 0.6 * treated) / 20)
old <- round(20 + 3 * frail + rnorm(m), 1)
eyes <- data.frame(
  patient, treated, old, new = round(old + 0.5 + rnorm(60)[patient] + rnorm(m, 0, 0.5), 1),
  months = ceiling(pmin(lasts, 40)), failure = as.integer(lasts < 40)
)
write.csv(eyes, "eyes.csv", row.names = FALSE, quote = FALSE)
answers$eyes <- with(eyes, {
  fit <- coxph(Surv(months, failure) ~ treated, cluster = patient)
  ranked <- concordance(failure ~ old, cluster = patient)
  around <- function(value, variance) value + c(-1, 1) * qt(0.975, 59) * sqrt(as.vector(variance))
  bias <- lm(I(new - old) ~ 1)
  squares <- anova(lm(I(new - old) ~ factor(patient)))$"Mean Sq"
  list(
    hazard = wald(fit, "treated", exp), log_rank = pchisq(as.vector(fit$rscore), 1, lower.tail = FALSE),
    adjusted = wald(coxph(Surv(months, failure) ~ treated + old, cluster = patient), "treated", exp),
    low = survfit(Surv(months, failure) ~ treated, cluster = patient, robust = TRUE)$lower,
    auc = around(ranked$concordance, ranked$var * 60 / 59),
    bias = around(coef(bias)[[1]], sandwich::vcovCL(bias, patient)),
    sd = sqrt(squares[2] + (squares[1] - squares[2]) / ((m^2 - sum(table(patient)^2)) / (59 * m)))
  )
})
jsonlite::write_json(answers, "answers.json", auto_unbox = TRUE, digits = I(10), na = "null")

# Files of statistics packages, with labels. This needs haven too.
coded <- data.frame(
  arm = haven::labelled(1 + b, c(Placebo = 1, Drug = 2), "Trial arm"),
  sbp = structure(sbp, label = "Systolic pressure")
)[1:30, ]
attr(coded$sbp, "label") <- "Systolic pressure"
haven::write_sav(coded, "labelled.sav")
haven::write_dta(coded, "labelled.dta")
haven::write_xpt(coded, "labelled.xpt")
