"""The terms of a deployment's Scope that are no names. Their brackets keep them apart from any real one."""

# Among environments or services: those that kg does not know of.
OTHERS = "(others)"
# Among services: none in particular, so only a question about a whole environment meets it.
NO_SERVICE = "(none)"

# Among settings, what is asked of a service. A record with no `settings` bears on all three.
NEEDS = "(dependencies)"
SETTINGS = "(settings)"
FLAGS = "(flags)"
VERSION = "(version)"  # The only doubt is whether the deployed image was built from this source.
