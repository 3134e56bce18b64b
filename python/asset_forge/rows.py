"""The rows that the calls return. Those of an audit and a measure are the CSV tables'."""

from typing import Literal, TypedDict


class CookRow(TypedDict):
    file: str
    output: str
    was_up_to_date: bool
    notes: list[str]
    shortfalls: list[str]
    """The tolerances that could not be met."""


class AuditRow(TypedDict):
    file: str
    subject: str
    check: str
    value: float | None
    unit: str
    budget: float
    verdict: Literal["pass", "fail", "waived", "not-evaluable"]
    severity: Literal["none", "medium", "high", "critical", "blocker"]
    x: float | None
    y: float | None
    z: float | None
    samples: int
    context: str
    fix: str


class MeasureRow(TypedDict):
    file: str
    subject: str
    station: float | None
    quantity: str
    value: float
    unit: str
