"""Setting up a checkout (dev.py), and building the offline products (windows, linux)."""
