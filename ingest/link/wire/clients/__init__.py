"""HTTP clients: the requests that code sends, and the routes that they reach."""

from ingest.link.finders import Finder
from ingest.link.wire.clients.bases import find_bases
from ingest.link.wire.clients.calls import find_requests
from ingest.link.wire.clients.model import BaseUrl, Request

REQUESTS = Finder("requests", Request, find_requests)
BASE_URLS = Finder("base URLs", BaseUrl, find_bases)
