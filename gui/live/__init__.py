"""The Live page: a card for each running batch."""
