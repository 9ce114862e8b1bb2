"""The same answers as the plain files at the top of the package give, but fast."""
