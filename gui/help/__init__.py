"""What the Help menu opens, beyond the manual."""
