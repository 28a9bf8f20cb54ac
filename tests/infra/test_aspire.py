"""What kg reads from the C# of an Aspire AppHost."""

import pytest

from graph_model.settings import Settings
from infra_parsers import environments
from tests.support.build import build, named_edges
from tests.support.clusters import deploy, discovered, evidence, named, values
from tests.support.trees import tree_of

PROJECTS = r"""--- Host/Host.csproj
<Project Sdk="Aspire.AppHost.Sdk/9.5.0"><ItemGroup>
  <ProjectReference Include="..\Catalog.API\Catalog.API.csproj" />
  <ProjectReference Include="..\web\Web.csproj" AspireProjectMetadataTypeName="Site" />
</ItemGroup></Project>
--- Catalog.API/Catalog.API.csproj
<Project />
--- Catalog.API/Properties/launchSettings.json
{"profiles": {
  "IIS": {"commandName": "IISExpress", "applicationUrl": "http://localhost:1"},
  "http": {"commandName": "Project", "applicationUrl": "http://localhost:5222", // Plain.
           "environmentVariables": {"ASPNETCORE_ENVIRONMENT": "Development"}},
  "https": {"commandName": "Project", "applicationUrl": "https://localhost:7222;http://localhost:5222"}}}
--- Web/Web.csproj
<Project />
"""


def apphost(statements, more=""):
    start = "--- Host/Program.cs\nvar builder = DistributedApplication.CreateBuilder(args);\n"
    return f"{PROJECTS}{more}{start}{statements}\n"


def read(statements, more="", **options):
    return deploy(apphost(statements, more), aspire={"apphost": "Host", **options})


def links(deployment):
    return {(link.source, link.target) for link in deployment.links}


def test_references_inject_connection_strings_and_endpoints():
    deployment = read("""var db = builder.AddPostgres("pg", port: 5433).AddDatabase("catalogdb", "catalog");
        var api = builder.AddProject<Projects.Catalog_API>("catalog-api").WithReference(db).WithReplicas(3);
        builder.AddProject<Projects.Site>("web")
            .WithReference(api).WaitFor(db);""")
    assert values(deployment, "catalog-api") == {
        "ASPNETCORE_ENVIRONMENT": "Development",
        "ConnectionStrings__catalogdb": (
            "Host=localhost;Port=5433;Username=postgres;Password=REDACTED;Database=catalog"
        ),
    }
    assert values(deployment, "web") == {"services__catalog-api__http__0": "http://localhost:5222"}
    assert evidence(deployment, "web") == {"services__catalog-api__http__0": ["Host/Program.cs:5"]}
    assert links(deployment) == {("catalog-api", "pg"), ("web", "catalog-api"), ("web", "pg")}
    assert named(deployment, "pg").kind == "database"
    assert named(deployment, "catalog-api").replicas == 3
    assert named(deployment, "web").containers[0].context == "repo/Web"
    assert deployment.problems == []


def test_a_launch_profile_decides_the_endpoints():
    deployment = read("""var api = builder.AddProject<Projects.Catalog_API>("api", "https");
        builder.AddProject<Projects.Site>("web").WithReference(api);""")
    assert values(deployment, "api") == {}
    assert values(deployment, "web") == {
        "services__api__https__0": "https://localhost:7222",
        "services__api__http__0": "http://localhost:5222",
    }


def test_containers_reach_each_other_by_name_and_processes_by_the_port_on_the_machine():
    deployment = read(
        """var search = builder.AddContainer("search", "solr", "9").WithHttpEndpoint(18983, 8983);
        builder.AddDockerfile("indexer", "../ui").WithEnvironment("URL", search.GetEndpoint("http"));
        builder.AddNpmApp("ui", "../ui", "dev").WithEnvironment("URL", $"{search.GetEndpoint("http")}/solr")
            .WithHttpEndpoint(targetPort: 3000, env: "PORT");""",
        "--- ui/Dockerfile\nFROM node\n",
    )
    assert values(deployment, "indexer") == {"URL": "http://search:8983"}
    assert values(deployment, "ui") == {"URL": "http://localhost:18983/solr", "PORT": "3000"}
    assert named(deployment, "search").technology == "solr"
    assert named(deployment, "indexer").containers[0].dockerfile == "repo/ui/Dockerfile"
    assert named(deployment, "ui").containers[0].command == ["npm", "run", "dev"]


@pytest.mark.parametrize("arguments", ['"../ui/app.js"', '"../ui", "../ui/app.js"'])
def test_both_forms_of_add_node_app(arguments):
    container = read(f'builder.AddNodeApp("ui", {arguments});', "--- ui/app.js\n").services[0].containers[0]
    assert (container.context, container.command) == ("repo/ui", ["node", "../ui/app.js"])


def test_parameters_come_from_the_configuration_or_are_named_holes():
    fixture = apphost(
        """var password = "tr0ub4dor-and-3";
        builder.AddContainer("app", "app")
            .WithEnvironment("REGION", builder.AddParameter("region"))
            .WithEnvironment("A", builder.AddParameter("pin", "4711", secret: true))
            .WithEnvironment("B", $"{password}!")
            .WithEnvironment("MODE", builder.Configuration["Mode"] ?? "fast")
            .WithEnvironment("SITE", $"https://{builder.AddParameter("domain")}/x");""",
        '--- Host/appsettings.json\n{"Parameters": {"region": "eu"}}\n',
    )
    deployment = deploy(fixture, aspire="Host")
    assert values(deployment, "app") == {
        "REGION": "eu", "A": "REDACTED", "B": "REDACTED!", "MODE": "fast", "SITE": "https://<unknown>/x",
    }  # fmt: skip
    assert deployment.services[0].settings[-1].pattern == "https://<unknown~domain>/x"
    tree, settings = tree_of(fixture), Settings(holes={"domain": "shop.example"})
    filled = environments.assemble(environments.plan(tree, settings, [])["local"], tree, settings)
    assert values(filled, "app")["SITE"] == "https://shop.example/x"


def test_known_conditions_take_one_branch():
    statements = """var cache = builder.ExecutionContext.IsPublishMode
            ? builder.AddAzureRedis("managed") : builder.AddRedis("cache");
        bool extra = false;
        if (extra) { builder.AddKafka("kafka"); }
        switch (builder.Environment.EnvironmentName) {
            case "Test": case "Development": builder.AddNats("nats"); break;
            default: builder.AddRabbitMQ("rabbit"); break;
        }
        builder.AddProject<Projects.Site>("web").WithReference(cache);"""
    assert [service.name for service in read(statements).services] == ["cache", "nats", "web"]
    assert [service.name for service in read(statements, publish=True).services] == [
        "managed",
        "rabbit",
        "web",
    ]


def test_what_an_unknown_condition_sets_is_unknown():
    deployment = read("""var web = builder.AddProject<Projects.Site>("web").WithEnvironment("A", "1");
        IResourceBuilder<IResourceWithConnectionString> bus;
        if (File.Exists("x")) { bus = builder.AddKafka("kafka").WithEnvironment("K", "k");
            web.WithEnvironment("A", "2"); }
        else { bus = builder.AddNats("nats"); }
        web.WithReference(bus).WithEnvironment("B", "3");""")
    assert values(deployment, "web") == {
        "A": None, "B": "3", "ConnectionStrings__kafka": None, "ConnectionStrings__nats": None,
    }  # fmt: skip
    assert values(deployment, "kafka") == {"K": "k"}
    assert links(deployment) == {("web", "kafka"), ("web", "nats")}
    assert ("unknown condition", 4) in {(problem.kind, problem.place.line) for problem in deployment.problems}


def test_methods_constants_loops_and_callbacks_are_followed():
    deployment = read(
        """var cache = builder.AddRedis(Names.Cache);
        foreach (var name in new[] { "a", "b" }) builder.AddWorker(name).WithReference(cache);""",
        """--- Host/Extensions.cs
static class Names { public const string Cache = "hot-" + "cache"; }
static class Extensions {
    public static IResourceBuilder<ContainerResource> AddWorker(
        this IDistributedApplicationBuilder builder, string name, int threads = 4) {
        return builder.AddContainer($"worker-{name}", "worker")
            .WithEnvironment(context => { context.EnvironmentVariables["THREADS"] = threads; });
    }
}
""",
    )
    assert links(deployment) == {("worker-a", "hot-cache"), ("worker-b", "hot-cache")}
    assert values(deployment, "worker-b")["THREADS"] == "4"
    assert evidence(deployment, "worker-b")["THREADS"] == ["Host/Extensions.cs:6"]


@pytest.mark.parametrize(
    "statements",
    [
        "".join(f"void F{n}() {{ F{n + 1}(); F{n + 1}(); F{n + 1}(); }}\n" for n in range(18)) + "F0();",
        'builder.AddRedis("b")' + ".WithDataVolume()" * 2000 + ";",
    ],
    ids=["many steps", "a long chain"],
)
def test_a_program_past_the_limits_keeps_its_start(statements, monkeypatch):
    monkeypatch.setattr("infra_parsers.aspire.expressions.MAX_STEPS", 10_000)
    deployment = read(f'builder.AddRedis("cache");\n{statements}')
    assert [service.name for service in deployment.services] == ["cache"]
    assert [problem.kind for problem in deployment.problems] == ["not rendered"]


def test_what_is_not_understood_is_reported():
    deployment = read(
        'builder.AddProject<Projects.Gone>("gone"); builder.AddNovelty("new"); builder.AddRedis(Pick());'
    )
    assert {problem.kind for problem in deployment.problems} == {
        "project not found", "unknown integration", "not evaluated",
    }  # fmt: skip


def test_an_apphost_is_the_local_environment_unless_compose_is():
    assert discovered(apphost("")) == {"local": ["Host/Program.cs"]}
    with_compose = apphost("", "--- compose.yaml\nservices: {db: {image: postgres}}\n")
    assert discovered(with_compose) == {"local": ["compose.yaml"], "aspire": ["Host/Program.cs"]}


def test_a_service_discovery_host_in_code_leads_to_its_project(tmp_path):
    code = """--- Web/Program.cs
var builder = WebApplication.CreateBuilder(args);
builder.Services.AddHttpClient("a", c => c.BaseAddress = new Uri("https+http://catalog-api"));
builder.Services.AddHttpClient("b", c => c.BaseAddress = new Uri("http://search"));
--- Catalog.API/Program.cs
WebApplication.CreateBuilder(args).Build().Run();
"""
    statements = """var db = builder.AddPostgres("pg").AddDatabase("catalogdb");
        builder.AddContainer("search", "solr");
        builder.AddProject<Projects.Catalog_API>("catalog-api").WithReference(db);
        builder.AddProject<Projects.Site>("web");"""
    graph = build(tmp_path, apphost(statements, code)).graph
    assert named_edges(graph, "DEPENDS_ON") == {
        ("web", "catalog-api"),
        ("web", "search"),
        ("catalog-api", "pg"),
    }
    assert ("Web/Program.cs", "web") in named_edges(graph, "RUNS_IN")
    assert [node.id for node in graph.nodes.values() if node.label == "Finding"] == []
