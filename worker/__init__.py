"""The Celery worker, and the all-in-one embedded mode."""
