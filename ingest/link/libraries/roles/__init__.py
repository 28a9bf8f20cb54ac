"""What a library can do for its caller. Each subclass of `Row` in these modules is a role."""
