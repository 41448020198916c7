"""Classifying one party's records by another's secret rules, after checking that none of them is forbidden."""
