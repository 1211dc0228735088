"""Charges a card. The configuration asks a person before this file changes."""

MAX_CHARGE = 100_000


def may_charge(amount: int) -> bool:
    return 0 < amount <= MAX_CHARGE
