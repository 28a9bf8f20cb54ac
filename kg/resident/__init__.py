"""Processes that stay between commands, and keep the driver, the models and each workspace's state.

A resident serves one client at a time, in that client's folder and environment and on its standard streams,
so a command runs as it would in the client's own process. `client` and what it imports load only small
modules of the standard library, since every command pays for them.
"""
