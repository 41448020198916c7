"""Frequent itemsets and association rules of baskets that are split among sites."""
