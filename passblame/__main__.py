"""`python -m passblame`, for where the `passblame` script is not on the PATH."""

import sys

from passblame.cli import main

sys.exit(main())
