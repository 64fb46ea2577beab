"""Having an agent mend a workspace whose landing failed, and judging what it did."""
