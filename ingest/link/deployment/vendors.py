"""What runtimes, libraries and platforms do with variables and hosts."""

import re


def _any_of(globs: str) -> re.Pattern[str]:
    return re.compile("|".join(glob.replace("*", ".*") for glob in globs.split()), re.IGNORECASE)


# Read by a runtime, a framework or a library, so that a service's own source need not name them.
READ_BY_LIBRARIES = _any_of(
    "PATH HOME USER TZ LANG LANGUAGE LC_* TERM TMPDIR HOSTNAME HOST PORT DEBUG CI *_PROXY SSL_* LD_* "
    "LOG_LEVEL NO_COLOR FORCE_COLOR CLICOLOR* COLUMNS LINES EDITOR SHELL YARN_* PNPM_* COREPACK_* "
    "VIRTUAL_HOST VIRTUAL_PORT VIRTUAL_PROTO LETSENCRYPT_* WATCHTOWER_* "
    "MALLOC_* *_CA_BUNDLE *_OPTS *_OPTIONS JAVA_* _JAVA_* JDK_* JVM_* BPL_* CLASSPATH CATALINA_* SPRING* "
    "SERVER_* MANAGEMENT_* LOGGING_* EUREKA_* QUARKUS_* MICRONAUT_* LOG4J* PYTHON* PIP_* UV_* DJANGO_* "
    "FLASK_* GUNICORN_* UVICORN_* UWSGI_* CELERY_* WEB_CONCURRENCY FORWARDED_ALLOW_IPS STREAMLIT_* LOCUST_* "
    "K6_* NODE_* NPM_* NEXT_* NEXTAUTH_* NUXT_* NITRO_* CHOKIDAR_* WATCHPACK_* DENO_* GODEBUG GOGC "
    "GOMAXPROCS GOMEMLIMIT GOTRACEBACK GIN_* GRPC_* RUST_* ROCKET_* DOTNET_* ASPNETCORE_* COMPLUS_* "
    "CORECLR_* KESTREL* RAILS_* RACK_* RUBY* BUNDLE_* SECRET_KEY_BASE DATABASE_URL REDIS_URL PHP_* APACHE_* "
    "NGINX_* MIX_* ERL_* RELEASE_* PHX_* OTEL_* DD_* NEW_RELIC_* SENTRY_* JAEGER_* ZIPKIN_* ELASTIC_APM_* "
    "INSTANA_* PYROSCOPE_* PROMETHEUS_* APPLICATIONINSIGHTS_* POWERTOOLS_* AWS_* AZURE_* GOOGLE_* GCLOUD_* "
    "GCP_PROJECT *_EMULATOR_HOST FUNCTIONS_* WEBSITE* KUBERNETES_* DAPR_* CONSUL_* VAULT_* NATS_URL PGHOST "
    "PGPORT PGUSER PGPASSWORD PGDATABASE PGSSL* FLAGD_* OPENAI_* ANTHROPIC_* LANGCHAIN_* LANGSMITH_* HF_* "
    "TRANSFORMERS_* CUDA_* NVIDIA_* OMP_* TF_* PLAYWRIGHT_* CYPRESS_* APP_ENV PROTOCOL_BUFFERS_* "
    "TRACELOOP_* FASTIFY_* XDG_* DT_* DYNATRACE_* DATADOG_* NEWRELIC_* NR_* APPDYNAMICS_* SPLUNK_* "
    "SIGNALFX_* LUMIGO_* THUNDRA_* EPSAGON_* HONEYCOMB_* LIBHONEY_* SUMO_* SUMOLOGIC_* CORALOGIX_* "
    "OPENTELEMETRY_* SW_AGENT_* PINPOINT_* SCOUT_* SKYLIGHT_* APPSIGNAL_* BUGSNAG_* ROLLBAR_* AIRBRAKE_* "
    "HONEYBADGER_* CONTRAST_* APPINSIGHTS_* LAMBDA_INSIGHTS_* PARAMETERS_SECRETS_EXTENSION_* "
    "SECRETS_MANAGER_TTL SSM_PARAMETER_STORE_*"
)
# As `NAME=value` or on a command line, these load an agent or a wrapper into the process.
LOADS_AGENT = re.compile(
    r"^(AWS_LAMBDA_EXEC_WRAPPER|LD_PRELOAD|CORECLR_PROFILER|DOTNET_STARTUP_HOOKS)=.|-(javaagent|agentpath):|"
    r"^NODE_OPTIONS=(.* )?(-r|--require|--import)[ =]/"
)
# Given to every process, or by the platform to what runs on it.
SET_BY_PLATFORMS = _any_of(
    "PATH HOME USER PWD HOSTNAME KUBERNETES_* *_SERVICE_HOST *_SERVICE_PORT* *_PORT_*_TCP* AWS_* LAMBDA_* "
    "_HANDLER ECS_* K_SERVICE K_REVISION K_CONFIGURATION CLOUD_RUN_* FUNCTION_* WEBSITE_* "
    "JOB_COMPLETION_INDEX"
)
TELEMETRY_NAME = re.compile(
    r"\b(otel|otlp|opentelemetry|jaeger|zipkin|statsd|dogstatsd|datadog|dd|sentry|apm|xray|tracing|traces?|"
    r"telemetry|prometheus|pushgateway|pyroscope|logstash|fluentd|loki|instana|honeycomb|newrelic|"
    r"dynatrace|appdynamics|lumigo)\b|^dt "
)
# Hosts that code and configuration mention without calling them.
MENTIONED_HOSTS = _any_of(
    "*w3.org *schema.org json-schema.org schemas.* xmlns.* *xmlsoap.org *apache.org purl.org *wikipedia.org "
    "*ietf.org *rfc-editor.org *opensource.org *gnu.org *mozilla.org *stackoverflow.com docs.* "
    "*readthedocs.* developer.* developers.* learn.* help.* support.* wiki.* github.com www.github.com "
    "*.github.io gitlab.com example.com example.org example.net www.example.* opentelemetry.io "
    "*springframework.org *swagger.io fonts.* cdn.* cdnjs.* twitter.com x.com *youtube.com www.linkedin.com "
    "www.facebook.com"
)
# Calls that connect to what they are given.
CONNECTING_CALL = re.compile(
    r"\b(get|post|put|patch|delete|head|request|fetch|urlopen|axios|dial|connect|connection|open|client|channel|"
    r"pool|engine|exchange|uri|url|socket|redis|instances|choose|resolve|lookup|proxy)\b"
)
# Calls to which a single word can only be a host or a registered name.
HOST_TAKING_CALL = re.compile(r"\b(dial|connect|connection|for address|redis|mongo client)$")
TALKING_CALL = re.compile(
    r"\b(log\w*|print\w*|write line|warn\w*|info\w*|debug\w*|error\w*|exception|fatal\w*|redirect|startswith|"
    r"starts with|has prefix|replace|listen|bind|serve)\b"
)
