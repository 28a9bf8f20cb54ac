from graph_model.graph import Node
from infra_parsers.documents import Scalar
from ingest.write.plan import Share, plan


def test_a_text_from_a_yaml_file_has_the_digest_of_a_plain_one():
    plain, parsed = (
        plan({"var:PORT": Share([Node("var:PORT", "EnvVar", "var:PORT", {"name": name})])}, {}).digests
        for name in ("PORT", Scalar("PORT"))
    )
    assert parsed == plain
