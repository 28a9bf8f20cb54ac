"""Files that mix markup with code. Each is read into the facts of the language that its code is in."""

from dataclasses import replace

from ingest.languages import typescript
from ingest.languages.templates.astro import read_astro
from ingest.languages.templates.svelte import read_svelte
from ingest.languages.templates.vue import read_vue

COMPONENTS = (
    replace(typescript.LANGUAGE, name="vue", title="Vue", grammars={".vue": ""}, reader=read_vue),
    replace(typescript.LANGUAGE, name="svelte", title="Svelte", grammars={".svelte": ""}, reader=read_svelte),
    replace(typescript.LANGUAGE, name="astro", title="Astro", grammars={".astro": ""}, reader=read_astro),
)
