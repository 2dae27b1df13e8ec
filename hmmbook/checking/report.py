"""What every check returns."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from hmmbook.views.page import Page
from hmmbook.views.shown import Shown


@dataclass(frozen=True)
class Finding:
    """One thing that was checked.

    The verdict is "right", "rounding", "carried", "wrong" or "blank". `causes` names the known
    mistakes that reproduce a wrong answer.
    """

    verdict: str
    message: str
    time: int | None = None
    state: Any = None
    causes: list[str] = field(default_factory=list)
    expected: Any = None
    written: Any = None
    hint: str = ""
    """The message without the answer."""


@dataclass(frozen=True, repr=False)
class Report(Shown):
    """Findings, which are true (`assert report.ok`) when none is wrong."""

    findings: list[Finding]
    full_page: Page = field(compare=False)
    hint_page: Page = field(compare=False)

    @property
    def ok(self) -> bool:
        return not self.wrong

    @property
    def wrong(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.verdict == "wrong"]

    def __bool__(self) -> bool:
        return self.ok

    def hint(self) -> Self:
        """Return the report with the answers held back."""
        findings = [replace(f, expected=None, message=f.hint) for f in self.findings]
        return replace(self, findings=findings, full_page=self.hint_page)

    def page(self) -> Page:
        return self.full_page
