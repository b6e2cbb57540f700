"""The HTTP service: API, pages, GitHub bot and their store."""
