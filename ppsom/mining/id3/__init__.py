"""An ID3 decision tree of rows that are split among sites."""
