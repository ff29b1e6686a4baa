"""For tests of the risk classifier."""

from handraise.core.risk import Surroundings, classify

HERE = Surroundings(project="/home/ann/shop", home="/home/ann", own_paths=["/srv/gate"], own_ports=[9100])


def table(text):
    """One line per case. ⏎ stands for a line break inside it."""
    return [line.replace("⏎", "\n") for line in text.strip().split("\n")]


def risk_of(line, surroundings=HERE):
    return classify("Bash", {"command": line}, surroundings)
