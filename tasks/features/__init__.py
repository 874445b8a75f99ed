"""Names for the hidden features of any network (Liu et al. 2021)."""
