"""Pages that earlier releases had, and that their notebooks and users' bookmarks still link to.

The site forwards each old address. Those that a released notebook links to also keep a one-line
file in docs/, for a copy of that notebook in a checkout.
"""

MOVED = {
    "docs/best_seat.md": "docs/interface.md",
    "docs/course_reference.md": "docs/course.md",
    "docs/handing_out.md": "docs/course.md#handing-out",
    "docs/house_rules.md": "docs/rules.md",
    "docs/large_tables.md": "docs/methods.md#large-tables",
    "docs/marking.md": "docs/course.md#marking",
    "docs/own_problems.md": "docs/course.md#your-own-problems",
    "docs/own_rules.md": "docs/rules.md",
    "docs/parameter_reference.md": "docs/parameters.md",
    "docs/real_game.md": "docs/parameters.md#a-real-game",
    "docs/site.md": "docs/contributing.md#the-site",
}


def forwarding_page(old: str) -> str:
    """The HTML at an old page's address."""
    new = MOVED[old].removeprefix("docs/").replace(".md", ".html")
    return (
        f'<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">\n<title>Moved</title>\n'
        f'<meta http-equiv="refresh" content="0; url={new}">\n'
        f'<p>This page is now part of <a href="{new}">{new}</a>.</p>\n</html>\n'
    )
