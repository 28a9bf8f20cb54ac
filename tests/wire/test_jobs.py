from tests.support.build import build, edges


def test_a_job_is_put_on_the_queue_that_its_call_its_declaration_or_the_routes_name(tmp_path):
    graph = build(
        tmp_path,
        """
        --- pyproject.toml
        --- settings.py
        CELERY_TASK_ROUTES = {"feed.*": {"queue": "feeds"}}
        --- feed.py
        from celery import shared_task
        @shared_task
        def pull(): ...
        @shared_task(queue="slow")
        def sweep(): ...
        def routed(): pull.delay()
        def declared(): sweep.delay()
        def given(): pull.apply_async(queue="now")
        --- job.rb
        class Mail < ActiveJob::Base
          queue_as :low
          def perform; end
        end
        def ruby = Mail.perform_later
        """,
    ).graph
    sent = (edge for edge in graph.edges.values() if edge.type == "PUBLISHES")
    assert {edge.source.rpartition(":")[2]: edge.properties["queue"] for edge in sent} == {
        "routed": "feeds",
        "declared": "slow",
        "given": "now",
        "ruby": "low",
    }
    assert graph.nodes["topic:celery:feed.pull"].properties["queues"] == ["feeds", "now"]


def test_jobs_of_one_name_in_two_applications_stay_apart(tmp_path):
    application = """
        --- Gemfile
        --- job.rb
        class Mail
          include Sidekiq::Job
          def perform; end
        end
        def start = Mail.perform_async
        """
    graph = build(tmp_path, application, other=application).graph
    performers = {topic: source for source, topic in edges(graph, "CONSUMES")}
    assert {(source, performers[topic]) for source, topic in edges(graph, "PUBLISHES")} == {
        (f"sym:{repo}:job.rb:start", f"sym:{repo}:job.rb:Mail.perform") for repo in ("repo", "other")
    }
