"""Two headings of `issue.md`. The reader of reports passes over what stands between them."""

FINDINGS = "What passblame found"
STEPS = "Steps to reproduce your issue"
