"""Says what IR means. Only this package imports MLIR's bindings, and it runs in the reader."""
