"""Widgets that all pages share. None of them takes users' text for rich text."""
