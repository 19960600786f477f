"""Arrays in, arrays out: the data, the search, the update and the queries. No I/O."""
