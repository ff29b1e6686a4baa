"""The checks that need no server: the config, its keys, and the environment."""

from handraise.config import Config
from handraise.doctor.findings import Findings
from handraise.drafting.named_models import NamedModels
from handraise.drafting.rule_functions import check_functions
from handraise.models.local.embedder import FOLDER_SETTING, embedder
from handraise.notifications.senders import require_public_url, senders_of
from handraise.settings import metrics_token
from handraise.telemetry import traces


def check_config(found: Findings, config: Config, *, cluster: bool) -> None:
    with found.checking("config"):
        if cluster:
            require_public_url(config)
        source = config.file or "There is no handraise.toml here, so the built-in config"
        found.add("config", "ok", f"{source} describes {', '.join(config.agents)}.")


def check_models(found: Findings, config: Config) -> None:
    """As a worker does when it starts. No model is called."""
    with found.checking("keys"):
        NamedModels(config)
        check_functions(config)
        senders_of(config)
        found.add("keys", "ok", "Every key and function that the config names is there. No provider was asked.")
    for needs in dict.fromkeys(filter(None, (agent.judge_needs for agent in config.agents.values()))):
        found.add("keys", "skipped", f"Only the provider knows the account's plan. {needs}")
    if any(agent.model == "local" or agent.judges_locally for agent in config.agents.values()):
        with found.checking("keys"):
            if not embedder().is_here():
                fix = f"With no network, set {FOLDER_SETTING}."
                found.add("keys", "warning", f"A worker will download the embedding model as it starts. {fix}")


def check_monitoring(found: Findings) -> None:
    with found.checking("monitoring"):
        who = "admins and HANDRAISE_METRICS_TOKEN" if metrics_token() else "admins"
        found.add("monitoring", "ok", f"Metrics are open to {who}. Traces are {'on' if traces.wanted() else 'off'}.")
