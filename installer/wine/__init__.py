"""Trying the Windows products under wine."""
