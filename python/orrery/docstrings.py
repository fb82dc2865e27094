"""Reads docstrings in the Google, NumPy and Sphinx styles."""

import re
from collections.abc import Collection

LONGEST_DESCRIPTION = 1000

HEADING = re.compile(r"(args|arguments|parameters|params|参数)\s*[:：]?", re.IGNORECASE)
LATER_HEADING = re.compile(r"(returns|yields|raises)\s*:?", re.IGNORECASE)
UNDERLINE = re.compile(r"-{3,}")
SPHINX = re.compile(r":param\s+(?:.*?\s)?(?P<name>\w+)\s*:\s*(?P<text>.*)")
ENTRY = re.compile(r"(?:[-*]\s+)?(?P<name>\w+)(?:\s*\(.*?\))?(?P<gap>\s*)[:：]\s*(?P<text>.*)")


def indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def read_docstring(doc: str, parameters: Collection[str]) -> tuple[str, dict[str, str]]:
    """The description of a function, and of each parameter that it explains."""
    lines = doc.splitlines()
    description: list[str] = []
    notes: dict[str, str] = {}
    in_section = False
    while lines:
        line = lines.pop(0)
        text = line.strip()
        if HEADING.fullmatch(text) or UNDERLINE.fullmatch(text):
            in_section = in_section or not text.startswith("-")
            continue
        in_section = in_section and not LATER_HEADING.fullmatch(text)
        entry = SPHINX.fullmatch(text) or (ENTRY.fullmatch(text) if in_section else None)
        if not entry or entry["name"] not in parameters or entry["name"] in notes:
            description.append(line)
            continue
        below = []
        while lines and lines[0].strip() and indent(lines[0]) > indent(line):
            below.append(lines.pop(0).strip())
        # NumPy's "name : type" has its text below.
        is_type = below and entry.groupdict().get("gap")
        notes[entry["name"]] = " ".join(below if is_type else [entry["text"], *below]).strip()
    return re.sub(r"\n\s*\n", "\n", "\n".join(description)).strip()[:LONGEST_DESCRIPTION], notes
