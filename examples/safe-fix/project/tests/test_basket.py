import unittest

from shop.basket import total


class Shipping(unittest.TestCase):
    def test_a_small_basket_pays_for_it(self) -> None:
        self.assertEqual(total([1000, 250]), 1749)

    def test_it_is_free_from_fifty(self) -> None:
        self.assertEqual(total([2500, 2500]), 5000)
