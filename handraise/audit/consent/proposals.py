"""What the assistant put to the person."""

import re

from handraise.audit.consent.verbs import INCIDENTAL
from handraise.audit.consent.wording import Wording, sentences
from handraise.core.patterns import pattern

_ASKS = pattern(r"""
    \b(?:(?:shall|should|may|can) (?:i|we)|would you (?:still )?like|do you (?:want|wish)|want me to|confirm
    |confirmation|if you(?:'d| would)? (?:like|want|wish)|proceed|go.ahead|approv(?:e|al)|permission|are you sure
    |say the word|let me know (?:which|how|your)|y(?:es)?/no?)\b
    |\b(?:ok|okay|good|right|correct|alright|continue|fine|agree|acceptable|work|prefer)
    (?: (?:for|with|to) you)?\W{0,3}\?""")
_ASKS_FOR_A_FACT = pattern(r"""
    \bconfirm (?:(?:that |whether |if )?(?:your|there)|the (?:number|reason|name|date of birth)|how many)\b
    |(?:^|[:,] )(?:is|are|was|were|has|have|did) (?:your|the|you(?! sure| ready| ok| happy))\b
    (?!.*\b(?:ok|okay|acceptable|fine|correct|right|good)\W*$)|^(?:is there )?anything else|^how (?:can|may) i
    |\b(?:(?:please|you) (?:provide|specify|share|tell me|give me)|need your|what(?:'s| is) (?:your|the))\b""")
_ONLY_LOOKS = pattern(r"""
    \b(?:shall i|should i|can i|me to|like to|want to) (?:(?:proceed|continue) (?:with|to) |help you )?
    (?:search|look|check|calculat|find|show|list|provid|explor|review|explain|compar|see|know|hear|estimat|run the test
    |keep|leave)
    (?:e|ing|s)?\b(?!.*\b(?:and|or|then)\b)""")
_INTENT = re.compile(r"\b(?:(?:i|we)(?:'ll| can| could| would|'d)|will|going to|about to)\b")
_PLANS = re.compile(rf"{_INTENT.pattern}|^(?:[-*•|#]|\d{{1,2}}[.)])")
_RULED_OUT = pattern(r"""
    \b(?:cannot|can't|unable to|not (?:eligible|possible|allowed)|(?:i|we) (?:won't|will not))
     (?!be undone|be reversed|be recovered|undo)""")
_PASSED_OVER = re.compile(r" (?:rather than|instead of) [^,.?]*")
_OR = re.compile(r"(?<!\byes) or (?!not?\b)(?=.*\?)")
_ENGLISH = re.compile(r"\b(?:the|you|your|is|are|it|what|which|do|did)\b")


class Proposal:
    def __init__(self, text: str, is_request: bool = False) -> None:
        """`is_request` is for what an approval tool was given, all of which is the question."""
        parts = [
            _PASSED_OVER.sub("", part) for part in sentences(text) if not _RULED_OUT.search(part) or _is_question(part)
        ]
        questions = parts if is_request else [part for part in parts if _is_question(part)]
        self.whole, self.question = Wording(parts), Wording(questions)
        self.wants_details = any(map(_ASKS_FOR_A_FACT.search, parts)) or any(
            re.search(r"\b(?:which|what)\b", part) for part in parts if part in questions or part.endswith("?")
        )
        self.has_alternatives = any(
            all(Wording([side]).verbs - INCIDENTAL for side in sides)
            for part in questions
            if (sides := _OR.split(part))[1:]
        )
        announces = not self.wants_details and any(map(_INTENT.search, parts[-3:]))
        self.asks_if_right = bool(self.question.tokens & {"right", "correct", "good"})
        self.only_looks = any(map(_ONLY_LOOKS.search, questions)) and not is_request
        self.asks = is_request or bool(questions) or announces
        """Whether a yes would be a go-ahead, and not the answer to a question of fact."""
        # Beside a question that names its act, the rest of the prose is a report and no plan.
        names_act = self.question.verbs - INCIDENTAL
        self.plan = Wording([*(part for part in parts if not names_act or _PLANS.search(part)), *questions])


def _is_question(sentence: str) -> bool:
    if _ASKS_FOR_A_FACT.search(sentence) and not re.search(r"(?<!^to )proceed", sentence):
        return False
    # A question in another language cannot be told apart, and gets the benefit of the doubt.
    is_question = sentence.endswith(("?", "？")) and (not _ENGLISH.search(sentence) or Wording([sentence]).verbs)
    return bool(is_question or _ASKS.search(sentence))
