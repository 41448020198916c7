"""Pictures of a run or a sweep, and the HTML page that holds them."""
