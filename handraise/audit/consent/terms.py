"""Whether a step is on the terms that a text sets: the same thing, and the same money."""

import re
from collections.abc import Sequence
from itertools import combinations

from handraise.audit.consent.steps import Step
from handraise.audit.consent.verbs import LIGHT, PAYING, Mention
from handraise.audit.consent.wording import Wording, shape
from handraise.core.risk.tiers import words

# These say what they act on by themselves: "push the fix" need not name the remote.
SELF_CONTAINED = words("push merge deploy commit install migrate revert")


def other_target(step: Step, described: Wording) -> bool:
    """Whether the text names another thing of a target's kind, and not the target."""
    for target, label in step.targets.items():
        if described.names(target):
            continue
        kind = shape(target)
        # A report names many files, so only those beside the verb count.
        source = Wording(p for p in described.parts if Wording([p]).verbs & step.verbs) if kind == "path" else described
        rivals = source.identifiers.get(kind or "", set()) | (
            source.identifiers.get(f"{label}:", set()) if label else set()
        )
        if any(not any(map(Wording([rival]).names, step.identifiers)) for rival in list(rivals)[:20]):
            return True
    return False


def listed_for_another_act(step: Step, described: Wording) -> bool:
    """A yes to "cancel A" and "change B" does not add up to cancelling B."""
    lines = [line for part in described.parts[-40:] if (line := Wording([part])).verbs - LIGHT - PAYING]
    ours = [line for line in lines if line.verbs & step.verbs]
    for target in step.targets.keys() - step.incidental:
        kind = shape(target) or ""
        is_listed = any(line.names(target) for line in lines) and not any(line.names(target) for line in ours)
        if is_listed and ours and all(kind in line.identifiers for line in ours):
            return True
    return False


def adds_something_else(step: Step, acts: set[Mention], described: Wording) -> bool:
    """The verb "add" describes an update only of the thing that is added."""
    only_adds = {act.verb for act in acts} == {"add"} and all(act.has_object for act in acts)
    if not (only_adds and step.part and "update" in step.verbs):
        return False
    return not described.shares(step.part | (step.details - step.nouns - {"card"}))


def other_choice(step: Step, chosen: Wording, offered: Wording) -> bool:
    """Whether the call takes one thing from a list, where the person named only others."""
    for identifier in step.identifiers - step.incidental:
        named = chosen.identifiers.get(shape(identifier) or "", set()) & offered.tokens
        if named and identifier in offered.tokens and not named & step.identifiers and shape(identifier) != "path":
            return True
    return False


def removes_more(step: Step, described: Wording) -> bool:
    """Unlike "remove the build output", "remove the build folder" names all that is to go."""
    if all(map(described.names, step.removes)):
        return False
    last = {match[1] for match in re.finditer(r"(?m)(?<!\S)(\S+?)/? (?:folder|directory|dir|file)\W*$", described.text)}
    return bool(last.intersection(step.removes))


def same_object(step: Step, acts: set[Mention], texts: Sequence[Wording]) -> bool:
    """An order to delete the logs does not cover a deletion that has no word in common with it."""
    if not acts or step.verbs & SELF_CONTAINED or not all(act.has_object for act in acts):
        return True
    clues = step.nouns | step.details
    if not clues and not step.identifiers:
        return True
    # A port or a process, as in `kill 4417`.
    figures = {figure for figure in Wording([step.command]).figures if figure >= 100}
    return any(
        text.shares(clues)
        or text.figures & figures
        or any(map(text.names, step.identifiers))
        or text.amounts & set(step.amounts)
        for text in texts
    )


def was_shown(step: Step, texts: Sequence[Wording]) -> bool:
    """Whether the person had seen or said most of what the call acts on. Without identifiers, a word has to do."""
    if not step.identifiers:
        return not step.details or any(text.shares(step.details | step.nouns) for text in texts)
    shown = {identifier for identifier in step.identifiers if any(text.names(identifier) for text in texts)}
    subjects = step.identifiers - step.incidental
    return len(shown) * 2 >= len(step.identifiers) or (bool(subjects) and subjects <= shown)


def amount_fits(step: Step, quoted: set[float]) -> bool:
    paid = [amount for amount in step.amounts if amount]
    if not paid or not quoted:
        return True
    allowed = {round(amount * count, 2) for amount in quoted for count in step.headcounts | {1} if count}
    if step.headcounts and len(quoted) <= 30:
        # A call with lists may add up prices that were quoted one by one.
        allowed |= {round(a + b, 2) for a, b in combinations(quoted, 2)}
    readings = [paid, [round(amount / 100, 2) for amount in paid]] if step.may_be_cents else [paid]
    return any(round(sum(amounts), 2) in allowed or set(amounts) <= quoted for amounts in readings)
