"""Publishing: a repository is linked alone, and joined with the stored summaries of its neighbours.

docs/publishing.md explains the steps.
"""
