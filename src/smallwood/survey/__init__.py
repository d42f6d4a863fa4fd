"""The sampling design, the domains, and the data that estimators see."""
