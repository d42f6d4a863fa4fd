"""The mixed effects random forest."""
