"""Walking the pattern tree with projections: to update supports, and to find new patterns."""
