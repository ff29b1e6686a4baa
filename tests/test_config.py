import pytest

from handraise import Config, ConfigError

AGENT = '[agents.support]\nsystem_prompt = "Hi"\n'
JUDGED = AGENT + 'judge.rubric = "Right?"\n'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (JUDGED + "gate.certanty = 0.9", "agents.support.gate: unknown key 'certanty'. Did you mean 'certainty'?"),
        (JUDGED + "certainty = 0.9", "agents.support: unknown key 'certainty'. Did you mean 'gate.certainty'?"),
        (JUDGED + '[agents.support.review]\nretention = "90d"', "review: 'retention' is a key of the service. Move"),
        (JUDGED + "gate.certainty = 80", "agents.support.gate.certainty"),
        (JUDGED + "gate.certainty = nan", "agents.support.gate.certainty"),
        (JUDGED + "gate.hard_fail = 0.9", "is above gate.certainty"),
        (JUDGED + 'gate.sensitive = "refund"', "agents.support.gate.sensitive"),
        (JUDGED + "review.timeout = 30", 'such as "90s"'),
        (JUDGED + 'model = "gpt"', "'gpt' is no model"),
        (JUDGED + 'tools.alow = ["*"]', "alow"),
        (JUDGED + 'options = ["YES", "yes"]', "all different"),
        (JUDGED + 'judge.model = "local"', "never judges free text"),
        (AGENT + 'model = "local"', "only chooses between `options`"),
        (AGENT + 'model = "local"\noptions = ["a", "b"]\ntools.judge = ["*"]', "never judges actions"),
        (AGENT, "needs a way to judge"),
        ('[agent.support]\nsystem_prompt = "Hi"', "Did you mean 'agents'?"),
        (JUDGED + "refusal = “Sorry”", "not valid TOML"),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, text, cause):
    (tmp_path / "handraise.toml").write_text(text)

    with pytest.raises(ConfigError) as error:
        Config.load(tmp_path / "handraise.toml")

    assert cause in error.value.message


def test_a_file_saved_on_windows_reads_like_a_clean_one(tmp_path):
    (tmp_path / "handraise.toml").write_bytes(JUDGED.replace("\n", "\r\n").encode("utf-8-sig"))

    agent = Config.load(tmp_path / "handraise.toml").agents["support"]

    assert (agent.drafter.model, agent.review.timeout, agent.gate.certainty) == ("anthropic", "24h", 0.8)
