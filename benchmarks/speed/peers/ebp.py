"""CPU seconds of svy-sae's EBP of the domain means with its bootstrap, once its code is compiled."""

import sys
import time

import polars
import svy_sae

frame = polars.read_csv(sys.argv[1], schema_overrides={"y": polars.Float64})
for replicates in (2, int(sys.argv[2])):
    start = time.process_time()
    svy_sae.UnitLevel(frame.drop_nulls("y")).ebp(
        "y",
        x=[name for name in frame.columns if name not in ("y", "domain")],
        area="domain",
        pop_data=frame.drop("y"),
        transformation="log",
        indicators=[svy_sae.Indicator.MEAN],
        threshold=1.0,
        n_mc=50,
        n_reps=replicates,
        rstate=1,
    )
print(time.process_time() - start)
