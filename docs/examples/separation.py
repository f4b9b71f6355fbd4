# %% [markdown]
# # Logistic regression under separation
#
# The 1996 American National Election Study (public domain, shipped with statsmodels). Among its
# respondents under 30, every strong Republican expected to vote for Dole.

# %%
from statsmodels.datasets import anes96

import robust_accessor

survey = anes96.load_pandas().data.query("age < 30")
voters = survey.assign(strong_republican=survey["PID"] == 6, conservatism=survey["selfLR"], dole=survey["vote"] == 1)
formula = "dole ~ strong_republican + conservatism + educ"
print(voters.robust.separation(formula))

# %% [markdown]
# Maximum likelihood has no solution, and says so.

# %%
try:
    voters.robust.logit(formula, method="ml")
except robust_accessor.SeparationError as error:
    print(error)

# %% [markdown]
# Firth's estimates are finite. The likelihood is lopsided, so the limits come from its profile.

# %%
fit = voters.robust.logit(formula)
print(fit.odds_ratios().round(3))
fit.plot()

# %%
fit.plot("profile", term="strong_republican")
