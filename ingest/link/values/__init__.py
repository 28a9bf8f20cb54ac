"""The values that libraries give code: variables, a framework's settings, and injected objects."""
