"""Colab and Binder: the buttons' addresses, and what the copies that they open install."""

import re
from dataclasses import dataclass
from typing import Self
from urllib.parse import quote

BRANCH = "lcrlib-hosted"  # .github/workflows/site.yml pushes the site's download/ folder there

_REPOSITORY = re.compile(r"(?:https://github\.com/)?([\w-]+/[\w.-]+?)(?:\.git)?/?", re.ASCII)


@dataclass(frozen=True)
class Host:
    """A repository on GitHub, the revision to install, and the address of its site if known."""

    repository: str
    revision: str
    address: str

    @classmethod
    def parse(cls, repository: str, revision: str = "", address: str = "") -> Self:
        if not (match := _REPOSITORY.fullmatch(repository.strip())):
            raise ValueError(
                "--repository must be https://github.com/OWNER/NAME or OWNER/NAME, since Colab "
                f"opens notebooks from GitHub; got {repository!r}"
            )
        if not re.fullmatch(r"[\w./-]*", revision, re.ASCII):
            raise ValueError(f"--revision must be a commit, a tag or a branch; got {revision!r}")
        if not re.fullmatch(r"(https?://[\w.:/~%-]+)?", address, re.ASCII):
            raise ValueError(f"--address must be a plain http or https address; got {address!r}")
        return cls(match[1], revision, address.rstrip("/"))

    @property
    def source(self) -> str:
        """What pip is asked to install."""
        return f"git+https://github.com/{self.repository}@{self.revision}".removesuffix("@")

    def buttons(self, notebook: str) -> dict[str, str]:
        colab = f"https://colab.research.google.com/github/{self.repository}/blob/{BRANCH}"
        binder = f"https://mybinder.org/v2/gh/{self.repository}/{BRANCH}"
        return {
            "Open in Colab": f"{colab}/{quote(notebook)}",
            "Open in Binder": f"{binder}?labpath={quote(notebook, safe='')}",
        }

    def binder_files(self) -> dict[str, bytes]:
        """With these, Binder installs lcrlib once, into its image, and not for every visitor."""
        return {"requirements.txt": f"{self.source}\n".encode(), "runtime.txt": b"python-3.12\n"}
