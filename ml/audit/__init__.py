"""The arithmetic of an audit: what images share, how to swap it between them, and what that shows."""
