"""k-anonymity by suppression: blank out cells until every row looks like at least k - 1 others."""
