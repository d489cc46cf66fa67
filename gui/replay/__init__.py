"""The Replay page, and the view of one batch that the Live page shares."""
