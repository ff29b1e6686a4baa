import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handraise.core.secrets import find_secrets, mask_secrets

# Keys are put together here so that no scanner takes this file for a leak.
BODY = "a1B2c3D4" * 5
WORD = "hunter" + "2!x"
PEM = "-----BEGIN RSA " + "PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("secret", "kind"),
    [
        ("gh" + "p_" + BODY, "a GitHub token"),
        ("github" + "_pat_11AB_" + BODY, "a GitHub token"),
        ("sk-" + "ant-api03-" + BODY, "an Anthropic API key"),
        ("sk-" + "proj-" + BODY, "an OpenAI API key"),
        ("AI" + "za" + BODY[:35], "a Google API key"),
        ("AK" + "IA" + "Q7" * 8, "an AWS access key"),
        ("xo" + "xb-1234-" + BODY, "a Slack token"),
        ("sk" + "_live_" + BODY, "a Stripe key"),
        ("ey" + f"J{BODY}.eyJ{BODY}.{BODY}", "a JSON web token"),
        (PEM, "a private key"),
        (f"{PEM}\n{BODY}\n{BODY}", "a private key"),
        (f"{PEM}\nProc-Type: 4,ENCRYPTED\n{BODY}\nab==\n{PEM.replace('BEGIN', 'END')}", "a private key"),
    ],
)
def test_a_key_with_a_known_shape_is_found_whole(secret, kind):
    text = f"Use this:\n{secret}, and say when."

    [found] = find_secrets(text)

    assert (found.kind, text[found.start : found.end]) == (kind, secret)
    assert BODY[:16] not in mask_secrets(json.dumps(text))


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("postgres://app:%s@db.internal/shop", WORD),
        ("redis://:%s@cache", "p@ss" + "word"),
        ("curl -H 'Authorization: Bearer %s' example.org", BODY),
        ("Authorization: Basic %s", "dXNlcjpw" + "YXNz"),
        ("curl -u admin:%s example.org", WORD),
        ('password = "%s"', "open" + "sesame"),
        ('{"client_secret": "%s"}', BODY),
        ('{\\"apiKey\\": \\"%s\\"}', BODY),
        ("PGPASSWORD=%s psql", "open" + "sesame"),
        ("export AWS_SECRET_ACCESS_KEY=%s", BODY),
        ("my password is %s", WORD),
        ("login --token %s --verbose", BODY),
        ("https://example.org/?access_token=%s&page=2", BODY),
        ("https://hooks.slack.com/services/%s", BODY),
        ("https://discord.com/api/webhooks/%s", f"1/{BODY}"),
        ("Send Bearer %s", BODY),
        ("DB_PWD=%s", WORD),
        ("CREDENTİALS: %s", BODY),
    ],
)
def test_a_value_is_masked_when_the_words_around_it_say_that_it_is_secret(template, value):
    assert mask_secrets(template % value) == template % "[secret]"


@pytest.mark.parametrize(
    "text",
    [
        "Please reset your password.",
        "Which API key should I use?",
        "The password is incorrect, and the token is expired.",
        "Password: required",
        "commit 59a200c6d575d595120f1cb70fea53cef0632f6b",
        "id 5c0375b4-57a5-4f26-b12d-d022ee4e51b7",
        "Use bearer authentication-headers",
        "token = os.environ['GITHUB_TOKEN']",
        "password = settings.database_password",
        'api_key = "YOUR_API_KEY"',
        "API_KEY=$OPENAI_API_KEY",
        "postgres://app:${PASSWORD}@db/shop",
        "http://localhost:8080/@me",
        "max_tokens=100000",
        "the task-management-framework-overview page",
        "docker run -u 1000:1000 app",
        '{"password": "Must be at least eight characters"}',
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert find_secrets(text) == []


@pytest.mark.parametrize("piece", ["sk-", "eyJ", "token=", "://a:", PEM, "password is ", "-u a:", "secret='", "a."])
def test_a_long_run_of_near_misses_is_read_to_its_end(piece):
    assert BODY not in mask_secrets(piece * 20_000 + " gh" + "p_" + BODY)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.sampled_from(["token=", "gh" + "p_", BODY, " ", '"', "://a:", "@b", PEM, "\n", "Bearer "])))
def test_finds_are_in_order_and_never_overlap(pieces):
    text = "".join(pieces)

    edges = [edge for secret in find_secrets(text) for edge in (secret.start, secret.end)]

    assert edges == sorted(edges)
    assert all(0 <= edge <= len(text) for edge in edges)
