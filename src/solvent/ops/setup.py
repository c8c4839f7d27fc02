"""The set-ups that belong to no connector."""

from solvent.ops.setup_steps import business, harness, model, money_terms, seller

FEATURE = (business.SETUP, money_terms.SETUP, model.SETUP, seller.SETUP, harness.SETUP)
