import re
import shutil
import subprocess
from datetime import timedelta
from importlib import metadata
from pathlib import Path

import kubernetes_validate
import pytest
import typer
import yaml

from collector.cli.app import app
from collector.settings.load import load_settings
from collector.settings.schema import Settings
from collector.sync.sources import open_source
from tests.conftest import missing

ROOT = Path(__file__).parents[2]
PRODUCTION = ("--values", Path(__file__).with_name("production.yaml"))
SETUPS = {
    "default": (),
    "production": PRODUCTION,
    "cronjob": ("--set", "mode=cronjob,store.sqlite.existingClaim=mine,dask.enabled=true"),
    "plain url": ("--set", "store.postgres.url=postgresql://lineage@db:5432/lineage"),
}


def helm(*args, status=0):
    program = shutil.which("helm") or shutil.which("helm", path=ROOT / ".cache/helm/bin")
    command = [program or missing("helm"), *args, ROOT / "helm"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def rendered(*args, release="acme"):
    """By kind and the part of the name after the release's."""
    documents = filter(None, yaml.safe_load_all(helm("template", release, *args).stdout))
    prefix = f"{release}-lineage-collector"
    return {d["kind"] + d["metadata"]["name"].removeprefix(prefix): d for d in documents}


def pods(objects):
    for found in objects.values():
        if found["kind"] == "Deployment":
            yield found["spec"]["template"]
        elif found["kind"] == "CronJob":
            yield found["spec"]["jobTemplate"]["spec"]["template"]


@pytest.mark.parametrize("setup", SETUPS)
def test_every_setup_lints_and_gives_valid_restricted_manifests(setup):
    helm("lint", "--strict", *SETUPS[setup])
    objects = rendered(*SETUPS[setup])

    # Kubernetes' own schemas do not cover the Prometheus operator's kind.
    for found in (found for kind, found in objects.items() if kind != "ServiceMonitor"):
        for version in ("1.27", "1.36"):
            kubernetes_validate.validate(found, version, strict=True)
    for pod in pods(objects):
        spec = pod["spec"]
        [container] = spec["containers"]
        assert spec["securityContext"]["runAsNonRoot"] and not spec["automountServiceAccountToken"]
        assert spec["securityContext"]["seccompProfile"] == {"type": "RuntimeDefault"}
        assert container["securityContext"] == {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        }
        assert container["resources"]["limits"]["memory"]
        mounted = {mount["name"] for mount in container["volumeMounts"]}
        assert mounted == {volume["name"] for volume in spec["volumes"]}


def test_each_mode_and_store_gets_its_own_objects():
    basics = {"ConfigMap", "ServiceAccount"}
    default, cronjob = rendered(), rendered("--set", "mode=cronjob")

    assert default.keys() == basics | {"Deployment", "Service", "PersistentVolumeClaim"}
    assert default["Deployment"]["spec"]["strategy"] == {"type": "Recreate"}
    assert cronjob.keys() == basics | {"CronJob", "PersistentVolumeClaim"}
    assert cronjob["CronJob"]["spec"]["concurrencyPolicy"] == "Forbid"
    assert "PersistentVolumeClaim" not in rendered(*PRODUCTION)


def test_each_selector_finds_exactly_its_own_target():
    objects = rendered(*PRODUCTION)

    def chosen(selector, among):
        labels = (found["metadata"]["labels"] for found in among)
        return [
            own["app.kubernetes.io/component"] for own in labels if selector.items() <= own.items()
        ]

    services = objects["Service"], objects["Service-dask-scheduler"]
    assert [chosen(service["spec"]["selector"], pods(objects)) for service in services] == [
        ["collector"],
        ["dask-scheduler"],
    ]
    monitor = objects["ServiceMonitor"]
    assert chosen(monitor["spec"]["selector"]["matchLabels"], services) == ["collector"]
    assert monitor["spec"]["endpoints"] == [{"port": "http", "path": "/metrics", "interval": "60s"}]
    assert monitor["metadata"]["labels"]["release"] == "prometheus"


def test_the_real_settings_class_loads_the_rendered_config(tmp_path, monkeypatch):
    objects = rendered(*PRODUCTION)
    [container] = objects["Deployment"]["spec"]["template"]["spec"]["containers"]
    assert "/secrets/snowflake" in [mount["mountPath"] for mount in container["volumeMounts"]]
    assert container["envFrom"] == [{"secretRef": {"name": "databricks"}}]
    text = objects["ConfigMap"]["data"]["lineage.yaml"]
    (tmp_path / "lineage.yaml").write_text(text.replace("/secrets/snowflake", str(tmp_path)))
    (tmp_path / "token").write_text("from-a-file")
    monkeypatch.setenv("DATABRICKS_TOKEN", "from-a-variable")

    settings = load_settings(tmp_path / "lineage.yaml")

    assert open_source("prod", settings).secrets == ("from-a-file",)
    assert open_source("lake", settings).secrets == ("from-a-variable",)
    assert not settings.sources["lake"].enabled
    assert settings.daemon.grace == timedelta(seconds=55)
    assert settings.parsing.workers == 2
    scheduler = objects["Service-dask-scheduler"]["metadata"]["name"]
    assert settings.parsing.dask == f"tcp://{scheduler}:8786"


def test_the_memory_limit_holds_the_server_and_two_syncs():
    objects = rendered()
    config = yaml.safe_load(objects["ConfigMap"]["data"]["lineage.yaml"])
    [container] = next(pods(objects))["spec"]["containers"]
    limit = int(container["resources"]["limits"]["memory"].removesuffix("Gi")) * 1024
    server, workers = config["server"]["memory_mb"], 100 * config["parsing"]["workers"]

    # The benchmark measures the default, and the others are the manual's figures for sizing.
    assert server == Settings().server.memory_mb
    assert server + 2 * workers + 2 * (500 + workers) <= limit


@pytest.mark.parametrize(
    ("values", "memory_mb"),
    [
        ("resources.limits.memory=6144Mi", 2048),
        ("resources.limits.memory=4.5G", 1430),
        ("resources.limits.memory=1Gi", 512),
        ("config.server.memory_mb=600", 600),
        ("resources.limits=null", None),
    ],
)
def test_the_servers_memory_follows_the_limit(values, memory_mb):
    config = yaml.safe_load(rendered("--set", values)["ConfigMap"]["data"]["lineage.yaml"])

    assert config.get("server", {}).get("memory_mb") == memory_mb


@pytest.mark.parametrize("page", ["postgres", "redshift", "trino"])
def test_the_values_on_a_sources_page_configure_it(page, tmp_path, monkeypatch):
    examples = re.findall(
        r"```yaml\n(.*?)```", (ROOT / f"docs/reference/{page}.md").read_text(), re.DOTALL
    )
    [values] = [example for example in examples if "credentials:" in example]
    (tmp_path / "values.yaml").write_text(values)
    text = rendered("--values", tmp_path / "values.yaml")["ConfigMap"]["data"]["lineage.yaml"]
    (tmp_path / "lineage.yaml").write_text(text.replace(f"/secrets/{page}", str(tmp_path)))
    (tmp_path / "password").write_text("from-a-secret")
    monkeypatch.setenv(f"{page.upper()}_PASSWORD", "from-a-secret")

    settings = load_settings(tmp_path / "lineage.yaml")

    [name] = settings.sources
    assert settings.sources[name].type == page
    assert "from-a-secret" in open_source(name, settings).secrets


@pytest.mark.parametrize("setup", ["default", "cronjob"])
def test_the_programs_accept_their_arguments(setup):
    from distributed.cli import dask_scheduler, dask_worker

    dask = {"scheduler": dask_scheduler.main, "worker": dask_worker.main}
    for pod in pods(rendered(*SETUPS[setup])):
        [container] = pod["spec"]["containers"]
        name, *args = container.get("command", [])[1:] + container["args"]
        command = dask.get(name) or typer.main.get_command(app).get_command(None, name)
        # Parsing raises on an unknown option, and runs nothing.
        assert command.make_context(name, args).params


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ("replicaCount=2", "several replicas cannot share SQLite"),
        ("store.postgres.url=postgresql://lineage:hunter2@db/lineage", "holds a password"),
        ("store.postgres.url=postgresql://db/x,store.postgres.existingSecret=s", "give either"),
        ("config.store=sqlite:///x.db", "config.store is set by the chart"),
        ("config.server.port=9000", "use service.port"),
        ("mode=cronjob,serviceMonitor.enabled=true", "mode=cronjob serves nothing"),
        ("ingress.enabled=true", "ingress.host is needed"),
        ("mode=daemonset", "mode"),
        ("replicas=2", "replicas"),
        ("config.sources.prod.schedule=1h", "type"),
    ],
)
def test_values_that_cannot_work_are_refused(values, message):
    assert message in helm("template", "acme", "--set", values, status=1).stderr


def test_the_longest_release_name_still_gives_legal_names():
    for found in rendered(*SETUPS["cronjob"], release="a" * 53).values():
        assert len(found["metadata"]["name"]) <= (52 if found["kind"] == "CronJob" else 63)


def test_the_example_in_the_docs_renders_settings_that_load(tmp_path):
    example = (ROOT / "docs/how-to/deploy.md").read_text().split("```yaml\n")[1].split("```")[0]
    (tmp_path / "values.yaml").write_text(example)
    config = rendered("--values", tmp_path / "values.yaml")["ConfigMap"]["data"]["lineage.yaml"]
    (tmp_path / "lineage.yaml").write_text(config)

    source = open_source("prod", load_settings(tmp_path / "lineage.yaml"))

    assert source.namespace == "snowflake://myorg-myaccount"


def test_the_chart_deploys_this_version():
    chart = yaml.safe_load((ROOT / "helm/Chart.yaml").read_text())

    assert chart["appVersion"] == metadata.version("lineage-collector")
