"""`python -m smallwood`, the same as the `smallwood` command."""

import sys

from smallwood.cli import main

sys.exit(main())
