"""Figures, judged against their targets: as Markdown, and as JSON."""

import sys
from dataclasses import dataclass

from targets import Row

UNITS = {"ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9, "bytes": 1, "MB": 1e6, "%": 0.01, "requests": 1}
UNITS |= {"ppm": 1e-6, "rows": 1}


@dataclass(frozen=True)
class Figure:
    """Nanoseconds, bytes, a share or a count. A measure's figures must have the same answer."""

    measure: str
    who: str
    value: float
    answer: str = ""


@dataclass(frozen=True)
class Outcome:
    row: Row
    ours: float
    # Who and what, the best first.
    peers: list[tuple[str, float]]

    @property
    def speedup(self) -> float | None:
        return self.peers[0][1] / self.ours if self.peers and self.ours > 0 else None

    def meets(self, target: float) -> bool:
        if self.row.judged == "value":
            return self.ours <= target * UNITS[self.row.unit]
        peer = self.peers[0][1]
        return (
            self.ours <= target * peer if self.row.judged == "share" else peer >= target * self.ours
        )

    @property
    def verdict(self) -> str:
        targets = self.row.targets
        if not targets:
            return ""
        return (
            "met"
            if self.meets(targets[-1])
            else "the first"
            if self.meets(targets[0])
            else "missed"
        )

    def show(self, value: float) -> str:
        unit = self.row.unit
        value = 1e9 / value if unit == "a second" else value / UNITS[unit]
        decimals = 0 if unit in ("requests", "rows") or value >= 100 else 2 if value < 10 else 1
        return f"{value:,.{decimals}f} {unit}"

    def cells(self) -> list[str]:
        row, speedup = self.row, self.speedup
        best, *others = [f"{who} {self.show(value)}" for who, value in self.peers] or [""]
        if speedup is None:
            ratio = ""
        elif row.judged == "share":
            ratio = f"{1 / speedup:.2f} of it"
        else:
            ratio = f"{speedup:,.{0 if speedup >= 100 else 2}f}x"
        steps = ", then ".join(f"{each:g}{'x' * (row.judged == 'speedup')}" for each in row.targets)
        target = steps if row.judged == "speedup" or not steps else f"at most {steps}"
        verdict = self.verdict.replace("missed", "**missed**")
        return [row.title, self.show(self.ours), best, ratio, target, verdict, "; ".join(others)]

    def as_json(self) -> dict[str, object]:
        return {
            "measure": self.row.measure,
            "figures": dict([("Hayfork", self.ours), *self.peers]),
            "speedup": self.speedup,
            "verdict": self.verdict,
        }


def judge(row: Row, figures: list[Figure]) -> Outcome:
    figures = [figure for figure in figures if figure.measure == row.measure]
    if len({figure.answer for figure in figures}) > 1:
        sys.exit(f"{row.measure}: the answers differ: {figures}")
    (ours,) = (figure for figure in figures if figure.who == "Hayfork")
    peers = [(figure.who, figure.value) for figure in figures if figure is not ours]
    return Outcome(row, ours.value, sorted(peers, key=lambda peer: peer[1]))


def markdown(part: str, outcomes: list[Outcome]) -> str:
    head = [part, "Hayfork", "Best peer", "Ratio", "Target", "Verdict", "Other peers"]
    lines = ["| " + " | ".join(cells) + " |" for cells in [head, *map(Outcome.cells, outcomes)]]
    return "\n".join([lines[0], "|---" * len(head) + "|", *lines[1:]])
