"""What has changed since a revision, ranked by how it reaches the failing code."""
