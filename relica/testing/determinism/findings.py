"""What a check has to say."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Finding(NamedTuple):
    """One fault: a line, a tick or a member, and what is wrong there."""

    where: str
    problem: str

    def __str__(self) -> str:
        return f"{self.where}: {self.problem}"


@dataclass
class Report:
    """The findings of each check that ran, under its promise, and notes on what was played."""

    findings: dict[str, list[Finding]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return not any(self.findings.values())

    def __str__(self) -> str:
        lines = []
        for promise, findings in self.findings.items():
            lines.append(f"{'FAIL' if findings else 'ok':4}  {promise}")
            lines += [f"      {finding}" for finding in findings]
        return "\n".join([*lines, *self.notes])
