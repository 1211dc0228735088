"""A shop's sums, with one mistake for safe-fix to repair."""
