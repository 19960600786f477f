"""Files, frames and Python objects to batches; results to files."""
