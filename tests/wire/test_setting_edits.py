from tests.pipeline.test_edits import Project
from tests.support.build import named_edges


def test_a_reader_follows_edits_to_the_settings_and_to_what_loads_them(tmp_path):
    config = 'import os\nclass Old:\n    LIMIT = os.getenv("{}")\nclass New:\n    LIMIT = os.getenv("NEW")\n'
    app = "import config, flask\nflask.Flask(__name__).config.from_object(config.{})\n"
    view = 'from flask import current_app\ndef page(): return current_app.config["LIMIT"]\n'
    project = Project(tmp_path, {"config.py": config.format("A"), "app.py": "", "view.py": view})
    for path, text, variables in (
        ("app.py", app.format("Old"), {"A"}),
        ("config.py", config.format("B"), {"B"}),
        ("app.py", app.format("New"), {"NEW"}),
        ("app.py", "", set()),
    ):
        project.write(path, text)
        assert named_edges(project.update().graph, "USES_ENV") == {("page", name) for name in variables}
