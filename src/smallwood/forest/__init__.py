"""The survey forest. Only `regressor` imports scikit-learn, so that bootstrap jobs start quickly."""
