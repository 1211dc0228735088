"""What a basket costs. Amounts are in cents."""

FREE_SHIPPING_FROM = 5000
SHIPPING = 499


def shipping(subtotal: int) -> int:
    if subtotal > FREE_SHIPPING_FROM:
        return 0
    return SHIPPING


def total(prices: list[int]) -> int:
    subtotal = sum(prices)
    return subtotal + shipping(subtotal)
