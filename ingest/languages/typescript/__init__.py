"""TypeScript. JavaScript is read by the same code."""

from ingest.languages.language import Language
from ingest.languages.typescript.angular import AngularLowering
from ingest.languages.typescript.modules import NodeModules
from ingest.languages.typescript.semantics import TypeScriptSemantics

_BY_FRAMEWORKS = (
    "pages/*",
    "app/*",
    "routes/*",
    "layouts/*.vue",
    "app.vue",
    "error.vue",
    "src/hooks.*",
    "middleware.*",
    "instrumentation.*",
    "*.config.*",
    "*.conf.*",
    ".*rc.*",
    "knexfile.*",
    "[Gg]ulpfile.*",
    "[Gg]runtfile.*",
    "*.stories.*",
)

LANGUAGE = Language(
    name="typescript",
    title="TypeScript",
    grammars={".ts": "typescript", ".mts": "typescript", ".cts": "typescript", ".tsx": "tsx"},
    lowering=AngularLowering,
    semantics=TypeScriptSemantics(),
    modules=NodeModules,
    test_files=("*.test.*", "*.spec.*", "*.cy.*", "*-spec.*", "*.test-d.*"),
    generated_files=("*_pb.*", "*.generated.*", "*.gen.*"),
    loaded_files=(*(f"*/{name}" for name in _BY_FRAMEWORKS), "*.d.ts", "*/public/*", "*/static/*"),
)
