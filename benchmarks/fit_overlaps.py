"""Fits the duplicate detector's weights: `python -m benchmarks.fit_overlaps DATA_FOLDER`.

The folder holds `pulls.jsonl`, as `dibs replay` reads it, and `pairs.jsonl`, whose lines give the
`repo`, `earlier` and `later` of a labelled duplicate. Each repository is replayed with weights
fitted on the others. The weights to ship, fitted on all, are printed last.
"""

import json
from collections import Counter, defaultdict
from datetime import timedelta
from pathlib import Path

import click
import numpy as np

from bot.overlaps.catalogue import RECENTLY_MERGED, SHORTLIST
from bot.overlaps.history import Past, read, replay, unfold
from bot.overlaps.signals import Signals
from bot.overlaps.terms import Floats

MAX_AGE = timedelta(days=90)
UNLABELLED_SAMPLE = 6  # One in this many is enough to show what no duplicate looks like.
RIDGE = 0.1

Labels = dict[tuple[str, int], set[str]]
Example = tuple[Floats, Floats, Floats]  # By choice: its signals, if it exists, if it is right.


def partners(history: list[Past], pairs: Path) -> Labels:
    """For each labelled pull request, the duplicates that the detector could have named."""
    pulls = {(past.repo, past.number): past for past in history}
    groups: dict[tuple[str, int], set[tuple[str, int]]] = {}
    for pair in map(json.loads, pairs.read_text(encoding="utf-8").splitlines()):
        one, other = (pair["repo"], pair["earlier"]), (pair["repo"], pair["later"])
        joined = groups.get(one, {one}) | groups.get(other, {other})
        groups.update(dict.fromkeys(joined, joined))
    return {
        key: {str(other[1]) for other in group if findable(pulls[other], pulls[key])}
        for key, group in groups.items()
    }


def findable(earlier: Past, later: Past) -> bool:
    now = later.work.opened_at
    return (
        earlier.number < later.number
        and earlier.work.agent != later.work.agent
        and earlier.work.opened_at >= now - MAX_AGE
        and (earlier.closed_at or now) >= now - RECENTLY_MERGED
    )


def examples(history: list[Past], labels: Labels) -> dict[str, list[Example]]:
    """A pull request chooses among its shortlist and, last and with no signals, "none of them"."""
    found = defaultdict(list)
    for count, (past, index) in enumerate(unfold(history)):
        wanted = labels.get((past.repo, past.number))
        if wanted or (wanted is None and count % UNLABELLED_SAMPLE == 0):
            signals = np.zeros((SHORTLIST + 1, len(Signals._fields)))
            exists, right = np.zeros((2, SHORTLIST + 1))
            for row, pair in enumerate(index.compare(past.work, past.work.opened_at)):
                signals[row], exists[row] = pair.signals(), True
                right[row] = pair.theirs.key in (wanted or ())
            exists[-1], right[-1] = True, not wanted
            if right.any():
                found[past.repo].append((signals, exists, right))
        index.put(past.work)
    return found


def fit(chosen: list[Example]) -> Signals:
    """A conditional logit, by Newton's method with short steps."""
    signals, exists, right = map(np.array, zip(*chosen, strict=True))
    weights = np.zeros(len(Signals._fields))
    for _ in range(100):
        odds = exists * np.exp(signals @ weights)
        expected = odds / odds.sum(1, keepdims=True)
        observed = odds * right / (odds * right).sum(1, keepdims=True)
        centred = signals - np.einsum("qc,qcs->qs", expected, signals)[:, None]
        spread = (centred * np.sqrt(expected)[..., None]).reshape(-1, len(weights))
        slope = np.einsum("qc,qcs->s", observed - expected, signals) - RIDGE * weights
        step = np.linalg.solve(spread.T @ spread + RIDGE * np.eye(len(weights)), slope)
        weights += step / max(1, abs(step).max())
        if abs(step).max() < 1e-4:
            break
    return Signals(*weights.round(2).tolist())


def tally(history: list[Past], labels: Labels, weights: Signals) -> Counter[str]:
    counts: Counter[str] = Counter()
    for past, findings in replay(history, weights):
        wanted = labels.get((past.repo, past.number))
        if wanted is None:
            counts.update(unlabelled=1, flagged=bool(findings.flagged))
        elif wanted:
            right = [match.key in wanted for match in findings.matches]
            first = any(right[:1])
            caught = first and bool(findings.flagged)
            counts.update(duplicates=1, first=first, in_top_five=any(right), caught=caught)
    return counts


def row(name: str, counts: Counter[str]) -> str:
    found = (
        counts[key] / (counts["duplicates"] or 1) for key in ("first", "in_top_five", "caught")
    )
    shares = " | ".join(f"{share:.1%}" for share in found)
    flagged = counts["flagged"] / (counts["unlabelled"] or 1)
    return f"| {name} | {counts['duplicates']} | {shares} | {flagged:.2%} |"


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    history = list(read(folder / "pulls.jsonl"))
    labels = partners(history, folder / "pairs.jsonl")
    by_repo = examples(history, labels)
    if len(by_repo) < 2:
        raise click.ClickException("Leaving one repository out takes at least two.")
    print("| Repository | Duplicates | First | In top five | Caught | Unlabelled flagged |")
    print("|---|---|---|---|---|---|")
    total: Counter[str] = Counter()
    for repo in by_repo:
        weights = fit([each for other in by_repo if other != repo for each in by_repo[other]])
        counts = tally([past for past in history if past.repo == repo], labels, weights)
        total += counts
        print(row(repo, counts), flush=True)
    print(row("All", total))
    print(f"\nWEIGHTS = {fit([each for found in by_repo.values() for each in found])}")


if __name__ == "__main__":
    main()
