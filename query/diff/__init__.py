"""`kg diff`: what a change breaks, from the graphs before and after it. No database is used."""
