"""The pure parts: masking, blame, and suggestions for the gate."""

import random

import pytest

from handraise.core.blame import culprits
from handraise.core.fields import MAX_TEXT
from handraise.core.gate import Gate
from handraise.core.masking import mask, mask_example
from handraise.core.prompt import Precedent
from handraise.core.suggestions import Decided, suggest


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Mail jo.o'neil+shop@mail.example.co.uk.", "Mail [email]."),
        ("<zoë＠example.com>", "<[email]>"),
        ("Call +44 (0)20 7946 0958 now", "Call [phone] now"),
        ("Call (415) 555-0132, or 415.555.0132.", "Call [phone], or [phone]."),
        ("Tel 06\u00a012\u00a034\u00a056\u00a078", "Tel [phone]"),
        ("555-0132", "[phone]"),
        ("Card 4111 1111 1111 1111, cvv 123", "Card [card], cvv [number]"),
        ("4111-1111-1111-1111 or 378282246310005", "[card] or [card]"),
        ("４１１１１１１１１１１１１１１１", "[card]"),
        ("My card ending in 4242 failed", "My card ending in [number] failed"),
        ("IBAN DE89 3704 0044 0532 0130 00 please", "IBAN [number] please"),
        ("GB29 NWBK 6016 1331 9268 19 or gb29nwbk60161331926819", "[number] or [number]"),
        ("Account number: 12345678, sort code 20-00-00", "Account number: [number], sort code [number]"),
        ("Order #48213 and ref AC-991204", "Order #[number] and ref [number]"),
        ("SSN 078-05-1120", "SSN [phone]"),
        ("My password is hunter2!x", "My password is [secret]"),
        ("key ghp_" + "a1" * 18, "key [secret]"),
        ("My name is Maria Okafor, of 14 Alder Road.", "My name is [name], of [address]."),
    ],
)
def test_details_are_masked(text, masked):
    assert mask(text) == masked
    assert mask(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "We open 9 to 5, or 9.00-17.00, and 09:00 - 17:30 on 2026-12-24 and 24/12/2026.",
        "It costs $1,250,000.00, €12345.67 or 1 000 000 points, in 2025-2026.",
        "Order 250 tins within 30 days. Model X200 needs version 2.4.1.",
        "I am Unhappy. This is Wrong.",
    ],
)
def test_what_is_nobodys_is_kept(text):
    assert mask(text) == text


def test_a_detail_is_masked_wherever_the_example_repeats_it_and_the_agents_own_are_kept():
    example = Precedent(
        query="I'm Maria Okafor, account 4821, at 14 Alder Road.",
        answer="Maria, 4821 ships to 14 Alder Road from 2 Mill Lane. Call 0800 123 4567 or 0113 496 0000.",
        reasoning="Okafor's plan is Trade.",
    )

    assert mask_example(example, public="Our line is 0800 123 4567.").model_dump() == {
        "query": "I'm [name], account [number], at [address].",
        "answer": "[name], [number] ships to [address] from 2 Mill Lane. Call 0800 123 4567 or [phone].",
        "reasoning": "[name]'s plan is Trade.",
    }


@pytest.mark.parametrize("piece", ["1", "1 ", "1-", "a", "a.", "a@b.c ", "Aa ", "card ", "1 Aa ", "(", "Mr Aa "])
def test_the_longest_text_is_masked_and_still_fits(piece):
    text = (piece * MAX_TEXT)[:MAX_TEXT]

    assert 0 < len(mask(text)) <= MAX_TEXT


async def test_blame_names_exactly_the_culprits_in_few_tries():
    chance = random.Random(1)
    for _ in range(200):
        suspects = list(range(chance.randint(1, 1000)))
        guilty, tries = set(chance.sample(suspects, min(chance.randint(1, 4), len(suspects)))), []

        async def passes_without(without, guilty=guilty, tries=tries):
            tries.append(1)
            return guilty <= set(without)

        assert set(await culprits(suspects, passes_without)) == guilty
        assert len(tries) <= 22 * len(guilty)


async def test_blame_names_nobody_when_nothing_helps():
    async def never(without):
        return False

    assert await culprits(range(50), never) == []


def decided(count, score, *, corrected=0, query="Item {}?", sensitive=()):
    return [Decided(query.format(f"{score}-{n}"), score, sensitive, n < corrected) for n in range(count)]


@pytest.mark.parametrize(
    ("decisions", "suggested"),
    [
        (decided(10, 0.7), []),
        (decided(40, 0.7) + decided(10, 0.6, corrected=4), ["threshold:0.7"]),
        (decided(200, 0.75) + decided(4, 0.5, corrected=2), ["threshold:0.75"]),
        (decided(40, 0.7, corrected=4), []),
        (decided(20, 0.82, corrected=10) + decided(20, 0.95), ["threshold:0.83"]),
        (decided(6, 0.5, corrected=6, query="Can I please have warranty {}") + decided(9, 0.5), ["add_topic:warranty"]),
        (decided(6, 0.5, corrected=6, query="Can I please have {} at kowalski@example.com") + decided(9, 0.5), []),
        (decided(12, 0.5, corrected=6, query="Warranty {}?"), []),
        (decided(9, 0.5, corrected=9, query="The same warranty question?"), []),
        (decided(6, 0.5, corrected=6, query="[email] {}"), []),
        (decided(20, 0.9, sensitive=["Refund"]), ["drop_topic:refund"]),
        (decided(19, 0.9, sensitive=["refund"]), []),
        (decided(50, 0.9, corrected=1, sensitive=["refund"]), []),
    ],
)
def test_what_decisions_suggest(decisions, suggested):
    assert [suggestion.id for suggestion in suggest(Gate(), decisions)] == suggested


def test_a_proven_threshold_takes_no_suggestion():
    assert suggest(Gate(max_error=0.05), decided(100, 0.7)) == []
