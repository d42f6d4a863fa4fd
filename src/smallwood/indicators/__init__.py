"""General parameters of a target's distribution in each domain."""
