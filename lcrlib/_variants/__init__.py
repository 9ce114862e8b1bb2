"""Games beyond the paper, in plain Python: house rules, a `Variant`, and `Rules` of one's own."""
