"""The manual hangs together."""
import re

from harness import ROOT, TestCase

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def anchors(page):
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", page.read_text())}


class Manual(TestCase):
    def test_every_link_leads_somewhere(self):
        for page in PAGES:
            for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
                target = page.parent / file if file else page
                self.assertTrue(target.exists() and (not anchor or anchor in anchors(target)), f"{page.name}: {file}#{anchor}")

    def test_the_readme_names_every_page(self):
        self.assertEqual([page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()], [])
