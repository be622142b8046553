"""Interleaved rounds, and the rows that report them."""

import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

T = TypeVar("T")


def interleave(variants: Mapping[str, Callable[[], T]], rounds: int) -> dict[str, list[T]]:
    """Run each variant once a round. They take turns to go first, so that drift favours none."""
    names = list(variants)
    results: dict[str, list[T]] = {name: [] for name in names}
    for turn in range(rounds):
        first = turn % len(names)
        for name in names[first:] + names[:first]:
            results[name].append(variants[name]())
    return results


def ratios(values: Iterable[float], bases: Iterable[float]) -> list[float]:
    """Each round against the base of the same round."""
    return [value / base for value, base in zip(values, bases, strict=True)]


def heading(text: str) -> None:
    print(f"\n{text}", flush=True)


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:#.4g}".rstrip(".")


def show(label: str, values: Sequence[float], unit: str, at_most: float | None = None) -> None:
    """Print the median and range of the rounds, and judge the median."""
    median = statistics.median(values)
    spread = f"({_number(min(values))} to {_number(max(values))})" if len(values) > 1 else ""
    target = ""
    if at_most is not None:
        target = f"{'met' if median <= at_most else 'MISSED'}: at most {at_most:g}"
    print(f"  {label:<42}{_number(median):>9} {unit:<3}{spread:<24}{target}".rstrip(), flush=True)
