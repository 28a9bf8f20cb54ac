"""What frameworks join by their own rules: a view to its template, and a template to what it names."""

from ingest.link.templates.join import LOOKUPS, link_templates
from ingest.link.templates.offers import OFFERS
from ingest.link.templates.renderings import RENDERINGS

TEMPLATE_FINDERS = (LOOKUPS, OFFERS, RENDERINGS)

__all__ = ["TEMPLATE_FINDERS", "link_templates"]
