"""What a reader asks of mined patterns, answered from their arrays with no new mining."""
