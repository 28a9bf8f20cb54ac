"""Ruby."""

from ingest.languages.language import Language
from ingest.languages.ruby.lowering import RubyLowering
from ingest.languages.ruby.modules import RubyModules
from ingest.languages.ruby.semantics import RubySemantics

LANGUAGE = Language(
    name="ruby",
    title="Ruby",
    grammars=dict.fromkeys((".rb", ".rake", ".ru"), "ruby"),
    lowering=RubyLowering,
    semantics=RubySemantics(),
    modules=RubyModules,
    test_files=("*_spec.rb", "*_test.rb", "test_*.rb"),
    generated_files=("*_pb.rb",),
    loaded_files=("*/app/*", "*/config/*", "*/db/*", "*.rake", "*.ru"),
    scans_classes=True,
)
