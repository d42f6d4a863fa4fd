"""What leaves the office: `prepare` protects and audits a round, `files` writes the result."""
