"""The pages: the form, a job and its verdict, and triage."""
