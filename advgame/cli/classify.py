"""`advgame classify`: a model's verdict on each instance."""

from advgame.cli.options import Instances, Json, ModelChoice, Output, Positive, Reading, Text
from advgame.cli.output import check_output, tell, write_rows


def classify(
    data: Instances,
    *,
    model: ModelChoice,
    output: Output = None,
    as_json: Json = False,
    text: Text = None,
    positive: Positive = None,
    reading: Reading,
) -> None:
    """Print each instance's class as CSV."""
    import numpy as np
    import pandas as pd

    check_output(output, data, *model.paths)
    saved = model.require(positive)
    read = reading.read_for(saved, data, text)
    tell(*read.notes)
    flagged, score = saved.judge(read.instances, progress=True)
    legitimate, malicious = saved.class_names
    rows = {"source": read.sources, "class": np.where(flagged, malicious, legitimate)}
    write_rows(pd.DataFrame(rows | {"malicious": flagged, "score": score}), output, as_json)
    tell(f"{flagged.sum()} of {len(flagged)} flagged as malicious ({malicious}).")
