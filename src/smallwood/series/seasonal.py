"""The totals as files that JDemetra+ and X-13ARIMA-SEATS read."""

import io
import re
import zipfile

import numpy as np
import pandas as pd

from smallwood.config.period import Period
from smallwood.numerics.arrays import Floats


def seasonal_files(names: pd.DataFrame, periods: list[Period], totals: Floats) -> dict[str, bytes]:
    """By name: one table for JDemetra+, a file for each series for X-13, and the list of these series."""
    # Neither program takes a series with a gap by default.
    whole = ~np.isnan(totals).any(axis=1)
    names = names[whole].reset_index(drop=True)
    words = (" ".join(filter(pd.notna, row)) for row in names.itertuples(index=False))
    codes = [f"s{number}_{re.sub(r'[^A-Za-z0-9]+', '_', text)[:48]}" for number, text in enumerate(words, 1)]
    days = [f"{period.year}-{(period.number - 1) * 12 // period.per_year + 1:02}-01" for period in periods]
    table = pd.DataFrame(totals[whole].T, pd.Index(days, name="date"), codes)

    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        for code, values in table.items():
            lines = (
                f"{when.year} {when.number} {value!r}\n" for when, value in zip(periods, values, strict=True)
            )
            files.writestr(zipfile.ZipInfo(f"{code}.dat"), "".join(lines))
        files.writestr(zipfile.ZipInfo("series.dta"), "".join(f"{code}.dat\n" for code in codes))
    return {
        "jdemetra.csv": table.to_csv(lineterminator="\n").encode(),
        "x13.zip": archive.getvalue(),
        "series.parquet": names.assign(series=codes).to_parquet(),
    }
