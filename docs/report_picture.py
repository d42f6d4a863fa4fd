"""Makes docs/report.png from the demo round's report, after `make`: python -m docs.report_picture"""

import sys
from pathlib import Path

from tests.report.browser import open_page

report = sys.argv[1] if sys.argv[1:] else "results/demo/report.html"
with open_page(report, width=1200) as page:
    others = page.locator("section:not(#summary, #estimators-compared)")
    others.evaluate_all("sections => sections.forEach(section => section.remove())")
    bottom = page.locator("#estimators-compared .row").nth(1).bounding_box()
    page.set_viewport_size({"width": 1200, "height": round(bottom["y"] + bottom["height"]) + 8})
    page.screenshot(path=Path(__file__).with_name("report.png"))
