"""The issue bot: a webhook and an outbox, or a step of a GitHub Actions workflow."""
