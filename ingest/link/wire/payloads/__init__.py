"""The shapes of what crosses between services.

`types` gives the shape of a declared type, `written` that of a value which is sent, and `read` follows what
arrives to its decoding and its reads. `sides` puts them together for a call or a function.
"""
