"""Links only the edited files, when nothing that any other result rests on has changed in them.

Otherwise it raises WiderEffectError, and the whole workspace is linked.
"""
