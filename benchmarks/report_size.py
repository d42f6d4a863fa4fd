"""Size and speed of the report for 20 targets, 5,000 domains and 7 estimators, on made-up results.

python -m benchmarks.report_size
"""

import tempfile
import time
from pathlib import Path

from smallwood.report import render
from tests.report.browser import choose, open_page
from tests.report.rounds import made_up


def main() -> None:
    results = made_up(
        targets=[f"target_{k}" for k in range(20)],
        industries=[f"{k:02}" for k in range(100)],
        regions=50,
        estimators=["direct", "greg", "rfre", "eblup", "ebp", "merf", "final"],
    )
    start = time.process_time()
    html = render(results, {}, previous=results.combined.estimates)
    rows, seconds = len(results.combined.estimates), time.process_time() - start
    print(f"{rows:,} estimates: {seconds:.1f} CPU seconds to render, {len(html) / 1e6:.1f} MB")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.html")
        path.write_text(html, encoding="utf-8")
        with open_page(path) as page:
            session = page.context.new_cdp_session(page)
            session.send("Performance.enable")

            def measure(action: str, since: float) -> float:
                metrics = {m["name"]: m["value"] for m in session.send("Performance.getMetrics")["metrics"]}
                elements = page.locator("*").count()
                print(f"{action}: {metrics['ProcessTime'] - since:.2f} CPU seconds, {elements:,} elements")
                return metrics["ProcessTime"]

            used = measure("open", 0)
            for label, option in [("Breakdown", "by_both"), ("Target", "target_19"), ("Indicator", "mean")]:
                choose(page, label, option)
                used = measure(f"choose {option}", used)
            page.locator("#estimates-by-domain").get_by_role("button", name="industry").click()
            measure("sort 5,000 rows", used)


if __name__ == "__main__":
    main()
