"""CPU seconds of one iteration of the merf package."""

import sys
import time

import numpy as np
import pandas as pd
from merf import MERF
from sklearn.ensemble import RandomForestRegressor

sample = pd.read_csv(sys.argv[1])
model = MERF(RandomForestRegressor(int(sys.argv[2]), min_samples_leaf=5, random_state=1), max_iterations=1)
start = time.process_time()
model.fit(sample.drop(columns=["y", "domain"]), np.ones((len(sample), 1)), sample["domain"], sample["y"])
print(time.process_time() - start)
