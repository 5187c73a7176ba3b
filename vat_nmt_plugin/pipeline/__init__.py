"""The jobs behind the `vat-nmt` commands."""
