"""cleanlab's Datalab on the arrays that `repair.py DATA FOLDER slices` writes.

    python benchmarks/slices_cleanlab.py FOLDER/slices.npz

It needs only `cleanlab[datalab]`, so it can run in an environment of its own.
"""

import sys

import numpy as np
from cleanlab import Datalab
from scipy.special import softmax

given = np.load(sys.argv[1])
lab = Datalab({"label": given["labels"]}, label_name="label", verbosity=0)
lab.find_issues(
    features=given["features"],
    pred_probs=softmax(given["logits"].astype(float), 1),
    issue_types={"underperforming_group": {}, "label": {}},
)
for issue in ("underperforming_group", "label"):
    found = lab.get_issues(issue)
    first = found[f"{issue}_score"].to_numpy().argsort(kind="stable")[:10]
    flagged = found[f"is_{issue}_issue"].to_numpy()
    print(
        f"{issue}: {given['minority'][first].sum()} of the first 10 are of a minority group, "
        f"and {given['minority'][flagged].sum()} of the {flagged.sum()} that it flags"
    )
