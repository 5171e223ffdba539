"""The scikit-learn layer."""
