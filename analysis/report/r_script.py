"""An R script that fits the report's mixed models with lme4.

No text of the user's is code. The predictors have names of ours, and what they stand for is in
comments, escaped so that it cannot end a line.
"""

import json

from eigenlips.analysis.inference.mixed.specification import Specification

_OPENING = """\
# The report's mixed model, fitted with lme4. Run `Rscript mixed_model.R` from anywhere, or
# source("mixed_model.R") with its folder as the working directory.
library(lme4)

script <- grep("^--file=", commandArgs(), value = TRUE)
folder <- if (length(script)) dirname(gsub("~+~", " ", substring(script, 8), fixed = TRUE)) else "."

read_trials <- function(name) {
  read.csv(
    file.path(folder, name),
    colClasses = c(subject = "factor", item = "factor", condition = "factor"),
    na.strings = character(),
    encoding = "UTF-8"
  )
}
"""

_MODEL = """
{key}{panel} <- glmer(
  {formula},
  data = read_trials("{file}"),
  family = binomial,
  control = glmerControl(
    optimizer = "bobyqa", nAGQ0initStep = FALSE, optCtrl = list(maxfun = 1e5)
  )
)
print(summary({panel}, use.hessian = {hessian}), correlation = FALSE)
"""


def r_script(models: dict[str, Specification], files: dict[str, str]) -> str:
    """Return the script.

    Parameters
    ----------
    models : dict of str to Specification
        By panel, after which each fit is named.
    files : dict of str to str
        The name of each panel's table of data, beside the script.

    Returns
    -------
    str
    """
    script = _OPENING
    for panel, model in models.items():
        key = "".join(f"# {name}: {json.dumps(term)}\n" for name, term in model.terms.items())
        script += _MODEL.format(
            key=key,
            panel=panel,
            formula=model.formula,
            file=files[panel],
            hessian=str(model.uses_hessian).upper(),
        )
    return script
