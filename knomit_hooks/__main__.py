"""`python -m knomit_hooks` is `knomit-hooks`."""

from knomit_hooks.cli.main import main

raise SystemExit(main())
