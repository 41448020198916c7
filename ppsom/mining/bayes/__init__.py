"""A naive Bayes classifier from counts, which come from horizontal sites or from a customer for each row."""
