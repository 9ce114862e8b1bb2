"""Whose work each file is.

A course system's record of who handed a file in comes first, and then a name or an ID in its
path. What the notebook says of itself counts only when nothing outside it says otherwise.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

from lcrlib.course._assign import folder_name
from lcrlib.course._grading._handouts import Handout
from lcrlib.course._grading._submissions import Submission
from lcrlib.course._problems import PROBLEM_SETS
from lcrlib.course._roster import Student

# How each system names a student's file or folder.
_SYSTEMS = [
    r"(?P<name>.*?)_(?P<serial>\d+)_assignsubmission_.*",  # Moodle
    r"(?P<serial>\d+)-\d+ - (?P<name>.+?) - .*",  # Brightspace
    r".*_(?P<login>[^_]+)_attempt_\d{4}-.*",  # Blackboard
    r"(?P<name>[^_ ]*)_(?:LATE_|late_)?(?!20\d\d_[01]\d_)(?P<serial>\d+)_\d+_.+",  # Canvas; no date
    r"submission_(?P<serial>\d+)",  # Gradescope
]
_ANONYMOUS = {"", "participant", "anonymous", "late"}


class _Sender(NamedTuple):
    name: str = ""
    logins: tuple[str, ...] = ()
    serial: str = ""  # the system's own number, which may or may not be on the roster


class Placed(NamedTuple):
    submission: Submission
    owner: Handout | None
    why_not: str = ""
    suspects: tuple[Handout, ...] = ()  # whose it might be


def _words(text: str) -> list[str]:
    bare = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return re.findall(r"[^\W_]+", bare.casefold())


def _spellings(name: str) -> set[str]:
    """A name run together, from any of its words on, with accented letters made plain or lost."""
    forms = _words(name), _words(name.encode("ascii", "ignore").decode())
    usable = forms if 2 * len("".join(forms[1])) > len("".join(forms[0])) else forms[:1]
    return {"".join(words[n:] + words[:n]) for words in usable for n in range(len(words))}


def _senders(submission: Submission) -> list[_Sender]:
    if submission.submitters:
        return [
            _Sender(person.get("name", ""), (person.get("sid", ""), person.get("email", "")))
            for person in submission.submitters
        ]
    for part in submission.path.split("/"):
        for system in _SYSTEMS:
            if match := re.fullmatch(system, part):
                found = defaultdict(str, match.groupdict())
                return [_Sender(found["name"], (found["login"],), found["serial"])]
    return []


def _resembles(text: str, student: Handout) -> bool:
    """Whether a text holds some part of a student's name."""
    joined = "".join(_words(text))
    return any(word in joined for word in _words(student.name) if len(word) > 2 or word > "\u2e80")


class Register:
    """A class, looked up by name, by ID and by game."""

    def __init__(self, handouts: list[Handout]) -> None:
        self.handouts = handouts
        self.by_game = {handout.game: handout for handout in handouts}
        self._by_folder = {"".join(_words(h.folder)): {h} for h in handouts}
        self._by_name: dict[str, set[Handout]] = defaultdict(set)
        self._by_id: dict[str, set[Handout]] = defaultdict(set)
        for handout in handouts:
            for spelling in _spellings(handout.name):
                self._by_name[spelling].add(handout)
            for known in (handout.id, *handout.other_ids):
                for form in (known, known.partition("@")[0]):
                    self._by_id["".join(_words(form))].add(handout)
        self._by_id.pop("", None)

    def _with_ids(self, ids: Iterable[str]) -> set[Handout]:
        found = (self._by_id.get("".join(_words(known)), set()) for known in ids)
        return min(filter(None, found), key=len, default=set())

    def _in_text(self, text: str, by_id: bool = True) -> set[Handout]:
        """Those whom a text names in full, or by a folder or an ID."""
        words = _words(text)[:40]
        spans = [(a, b) for a in range(len(words)) for b in range(a + 1, len(words) + 1)]
        found: set[Handout] = set()
        for index in (self._by_folder, self._by_name, self._by_id if by_id else {}):
            hits = [(a, b) for a, b in spans if "".join(words[a:b]) in index]
            if index is self._by_id:  # a short number may be anything
                hits = [(a, b) for a, b in hits if len("".join(words[a:b])) > 3]
            # "Ann Lee" does not count inside "Ann Lee Smith".
            longest = [(a, b) for a, b in hits if sum(c <= a and b <= d for c, d in hits) == 1]
            named = {each for a, b in longest for each in index["".join(words[a:b])]}
            found = found & named or found or named
        return found

    def _inside(self, submission: Submission) -> set[Handout]:
        """Those to whom the notebook's own heading and game point."""
        named = self._by_name.get("".join(_words(submission.prepared_for or "")), set())
        dealt = (
            {self.by_game[game]} if (game := submission.game) in self.by_game and game else set()
        )
        return named & dealt or named | dealt

    def _from_sender(self, sender: _Sender, inside: set[Handout]) -> set[Handout]:
        named, numbered = self._in_text(sender.name), self._with_ids([sender.serial])
        if logged_in := self._with_ids(sender.logins):
            return logged_in & named or (named if len(logged_in) > 1 else set()) or logged_in
        if named:
            return named & numbered or named
        if "".join(_words(sender.name)) in _ANONYMOUS and not any(sender.logins):
            return inside
        # The system may spell a name in its own way, so let the notebook confirm a near one.
        label = " ".join([sender.name, *sender.logins])
        near = {each for each in self.handouts if _resembles(label, each)}
        return inside & (numbered | near if len(near) == 1 else numbered)

    def _from_path(self, path: str, inside: set[Handout]) -> set[Handout]:
        path = re.sub("|".join([*PROBLEM_SETS, r"\.ipynb"]), " ", path)
        parts = path.split("/")  # names come before IDs, since a course has a number too
        named = [part for part in parts if self._in_text(part, by_id=False)] + parts[::-1]
        if found := next(filter(None, map(self._in_text, named)), None):
            return found
        if any(_resembles(path, each) for each in inside):
            return inside
        words = {word for word in _words(path) if word.isalpha() and len(word) > 2}
        return set() if any(words.intersection(_words(h.name)) for h in self.handouts) else inside

    def place(self, submission: Submission) -> Placed:
        inside, senders = self._inside(submission), _senders(submission)
        for part in submission.path.split("/"):  # the instructor may have filed it by hand
            if any(re.fullmatch(system, part) for system in _SYSTEMS):
                break
            if len(filed := self._by_folder.get("".join(_words(part)), set())) == 1:
                return Placed(submission, next(iter(filed)))
        if len(senders) > 1:
            group = {each for sender in senders for each in self._from_sender(sender, set())}
            return Placed(submission, None, "was handed in by a group", self._listed(group))
        if senders:
            found = self._from_sender(senders[0], inside)
        else:
            found = self._from_path(submission.path, inside)
        if len({Student(each.name).identity for each in found}) == 1:  # namesakes, or one student
            found = found & inside or found
        if len(found) == 1:
            return Placed(submission, found.pop())
        suspects = self._listed(found or inside)
        listed = " or ".join(map(str, suspects))
        if found:
            return Placed(submission, None, f"could belong to {listed}", suspects)
        if inside:
            why = f"was dealt to {listed}, but came under another name"
            return Placed(submission, None, why, suspects)
        return Placed(submission, None, "has neither the name nor the game of anyone in the class")

    def alias(self, submission: Submission, owner: Handout) -> str | None:
        """The sender's name, if it is not plainly the one on the roster."""
        names = (sender.name for sender in _senders(submission))
        known = _spellings(owner.name) | _ANONYMOUS
        return next((name for name in names if "".join(_words(name)) not in known), None)

    def _listed(self, some: set[Handout]) -> tuple[Handout, ...]:
        return tuple(sorted(some, key=lambda each: each.folder))

    def place_all(self, submissions: list[Submission]) -> list[Placed]:
        """Place each file. Two senders cannot be one student, so at most one of them is placed."""
        placed = list(map(self.place, submissions))
        rivals = defaultdict(list)
        for number, (submission, owner, *_) in enumerate(placed):
            if owner and submission.cells:
                rivals[owner, submission.problem_set].append(number)
        for (owner, _), numbers in rivals.items():
            senders = {n: tuple(_senders(placed[n].submission)) for n in numbers}
            # Those that would be placed even if the notebook said nothing of itself.
            sure = [n for n in numbers if self.place(replace(submissions[n], cells=[])).owner]
            if len(set(senders.values())) > 1:
                for n in set(numbers) - set(sure):
                    why = f"was dealt to {owner}, as was a file from another sender"
                    placed[n] = Placed(submissions[n], None, why, (owner,))
        return placed


def place_in_common(common: Handout, submissions: list[Submission]) -> list[Placed]:
    """With one edition for all there is no class list, so each sender or path is a student."""
    placed = []
    for submission in submissions:
        path = PurePosixPath(submission.path)
        sender = next(iter(_senders(submission)), _Sender())
        stem = re.sub("|".join(PROBLEM_SETS), "", path.stem).strip("_- ")
        name = sender.name or "/".join(filter(None, [*path.parts[:-1], stem])) or path.name
        student = Student(name, next(filter(None, [*sender.logins, sender.serial]), ""))
        owner = replace(common, name=student.name, id=student.id, folder=folder_name(student))
        placed.append(Placed(submission, owner if submission.cells or any(sender) else None))
    return placed
