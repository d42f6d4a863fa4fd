"""Makes docs/report.png from the demo round's report, after `make`: python -m docs.report_picture"""

import sys
from pathlib import Path

from tests.report.browser import choose, open_page

report = sys.argv[1] if sys.argv[1:] else "results/demo/report.html"
with open_page(report, width=1200) as page:
    choose(page, "Mapped breakdown", "Industries by region")
    choose(page, "Industry", "47.25 Drinks")
    others = page.locator("section:not(#summary, #maps)")
    others.evaluate_all("sections => sections.forEach(section => section.remove())")
    page.evaluate("scrollTo(0, 0)")
    page.screenshot(path=Path(__file__).with_name("report.png"), full_page=True)
