"""A workspace, a folder or a service, on one screen."""
