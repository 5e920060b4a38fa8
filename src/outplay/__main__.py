"""`python -m outplay`."""

from outplay.cli import main

raise SystemExit(main())
