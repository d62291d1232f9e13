"""Real Python environments from PyPI, each held against its own import."""
