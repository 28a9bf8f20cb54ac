"""Databases: the tables and columns that migrations and models define, and the code that uses them."""
