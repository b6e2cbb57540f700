"""The subcommands that run jobs: `serve` and `worker`."""
