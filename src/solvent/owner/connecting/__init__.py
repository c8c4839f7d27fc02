"""Setting a venture up: the steps that features declare, and how a terminal or a page walks them."""
