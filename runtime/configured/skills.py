"""Skills: instruction files that the agent knows by a line each, and loads when it needs one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

_FRONT_MATTER = re.compile(r"\A---\n(.*?)\n---\n", re.DOTALL)
_DESCRIPTION = re.compile(r"^description:[ >|+-]*(.*(?:\n[ \t]+.*)*)", re.MULTILINE)
_SUMMARY_CHARACTERS = 1024


@dataclass(frozen=True, slots=True)
class Skill:
    summary: str
    text: str


def read_skills(folder: Path) -> dict[str, Skill]:
    """From `NAME.md` and `NAME/SKILL.md`. Raises ValueError with the cause."""
    skills = {}
    for name, path in sorted(_files(folder)):
        if name in skills:
            raise ValueError(f"{folder} has two skills named {name}")
        try:
            skills[name] = _skill(path.read_text(encoding="utf-8-sig"))
        except UnicodeDecodeError:
            raise ValueError(f"{path} is not UTF-8 text. Save it again as UTF-8") from None
        except OSError as error:
            raise ValueError(f"{path} cannot be read: {error.strerror}") from None
    if not skills:
        raise ValueError(f"{folder} has no skills. Each is NAME.md or NAME/SKILL.md")
    return skills


def _files(folder: Path) -> Iterator[tuple[str, Path]]:
    named = [(path.stem, path) for path in folder.glob("*.md")]
    named += [(path.parent.name, path) for path in folder.glob("*/SKILL.md")]
    for name, path in named:
        if not name.startswith(".") and path.resolve().is_relative_to(folder):
            yield name, path


def _skill(text: str) -> Skill:
    """It is summed up by the `description` of its front matter, or else by its first line."""
    front = _FRONT_MATTER.match(text)
    body = text[front.end() if front else 0 :].strip()
    described = front and _DESCRIPTION.search(front[1])
    summary = described[1] if described else body.partition("\n")[0].lstrip("#")
    return Skill(" ".join(summary.split()).strip("\"'")[:_SUMMARY_CHARACTERS], body)
