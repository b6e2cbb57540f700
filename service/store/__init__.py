"""The database, which is the source of truth. Functions here take a session and never commit."""
