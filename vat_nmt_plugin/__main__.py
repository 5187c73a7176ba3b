"""`python -m vat_nmt_plugin` is `vat-nmt`."""

import sys

from .cli.main import main

sys.exit(main())
