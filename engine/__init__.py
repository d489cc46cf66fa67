"""Everything that Brothcast does, apart from its window."""

__version__ = "0.1.0"
