"""What a tool or a subcommand does, going by the verbs and nouns in its name."""

import re
from collections.abc import Sequence

from handraise.core.risk.tiers import READS, Risk, Tier, critical, high, low, words, worst

_READ = words("""
    get list ls read search find lookup look fetch query retrieve view show describe inspect check count calculate
    calc compute estimate preview validate verify summarize summarise analyze analyse explain compare browse think
    is has can should load scan detect classify translate parse extract diff grep glob peek poll wait watch recall
    format convert simulate quote recommend suggest ask screenshot whoami tail cat select evaluate review track""")
_REPORTS = words("""
    status history details detail info information policy policies eligibility log logs stats statistics summary
    rate rates options quote estimate balance help docs schema version metrics count calculator faq state notes
    locator""")
_VERBS = {
    verb: kind
    for kind, verbs in {
        "pay": """
            pay refund charge transfer wire withdraw purchase buy sell payout checkout remit reimburse donate trade
            disburse spend bill fund""",
        "destroy": "destroy wipe purge drop truncate terminate erase nuke shred teardown decommission deprovision",
        "delete": "delete del remove rm unlink trash discard prune clear expunge uninstall unpublish yank",
        "deploy": "deploy redeploy undeploy rollout rollback promote provision release ship",
        "publish": "publish push upload share post tweet retweet",
        "send": "send email mail sms text message notify reply forward invite broadcast dm comment dial resend respond",
        "change": """
            create add insert update upsert edit modify change set put patch replace write save store append rename
            move cancel book reserve order schedule reschedule submit approve reject decline accept merge close reopen
            archive restore reset revoke grant assign unassign enable disable activate deactivate suspend ban block
            unblock lock unlock register enroll subscribe unsubscribe exchange return apply issue place make sign
            restart reboot shutdown stop kill scale migrate rotate install upgrade downgrade import sync void renew
            confirm trigger mark attach detach overwrite freeze unfreeze adjust amend extend fulfill fulfil kick fork
            dispatch transition initiate capture revert flush drain cordon evict alter commit deposit credit
            debit redeem waive toggle turn remediate offboard onboard pause resume finalize finalise fire hire""",
        "run": "run execute exec call invoke start launch do perform handle open generate process",
    }.items()
    for verb in verbs.split()
}
# These are as often the thing acted on as the act: `email_search`, `order_cancel`.
_ALSO_NOUNS = words("""
    refund charge transfer wire purchase payout checkout trade bill deploy rollout release post tweet email mail sms
    text message comment book order schedule exchange return issue place store commit credit debit deposit block
    process share patch call run import lock sign transition fork trigger review
    quote track fund resume fire format""")
_MONEY = words("""
    payment payments refund refunds charge charges payout payouts money funds transfer transfers wire purchase
    withdrawal transaction trade reimbursement credit cash crypto""")
_MOVES_MONEY = words("""
    create make send issue process submit initiate execute approve confirm capture place apply do perform handle start
    move trigger schedule run""")
_NOT_MONEY = words("""
    method methods link reminder receipt notification email note report ticket draft card confirmation request""")
_PEOPLE = words("""
    human humans agent agents person operator support representative supervisor specialist assistant staff""")
_WHOLE = words("""
    account accounts database databases db cluster clusters bucket buckets repo repository repositories project
    organization org tenant workspace namespace volume backup backups table tables stack all everything""")
_SCRATCH = words("todo todos draft drafts scratchpad memory thought cart chart plot summary numbers")
_OPENED = words("order orders return returns ticket account issue request case instance instances server vm")
_SECRETS = words("secret secrets password passwords credential credentials")
_SECRET_ENDS = _SECRETS | words("token passwd pass apikey pat")
_PRODUCTION = words("prod production prd live")
_LOCAL = {("browser", "close"), ("git", "add"), ("git", "commit"), ("git", "checkout"), ("git", "create")}
_REASONS = {
    "delete": "Deletes something",
    "deploy": "Deploys or releases",
    "publish": "Posts, publishes or shares something",
    "send": "Sends something to other people",
    "change": "Changes a record or a service",
}
PAYS = critical("pay", "Moves money")
DESTROYS = critical("delete", "Destroys something that may not come back")
DEPLOYS_TO_PRODUCTION = critical("deploy", "Changes production")
FORCE_PUSHES = critical("publish", "Force-pushes, which overwrites history that others share")
READS_SECRETS = high("secret", "Reads credentials")


def split_name(name: str) -> list[str]:
    """The lower-case words of a snake, kebab, dotted or camel name."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def names_production(text: str) -> bool:
    found = split_name(text)
    pairs = zip(["", *found], found, strict=False)
    return any(word in _PRODUCTION and before not in ("non", "pre", "no", "not") for before, word in pairs)


def name_risk(name: Sequence[str]) -> Risk | None:
    """None where the name holds no verb that we know."""
    clauses: list[list[str]] = [[]]
    for word in name:
        if word in ("and", "then", "or"):
            clauses.append([])
        else:
            clauses[-1].append(word)
    # In `search_orders_and_refunds`, what follows "and" is one more noun.
    risks = [_clause_risk(c) for n, c in enumerate(clauses) if c and not (n and len(c) == 1 and c[0] in _ALSO_NOUNS)]
    return worst(risks) if any(risks) else None


def _verb(name: list[str]) -> str | None:
    """The first word that can only be a verb. Failing that, the first that can be one."""
    known = [word for word in name if word in _READ or word in _VERBS]
    plain = [word for word in known if word not in _ALSO_NOUNS]
    if plain:
        return plain[0]
    if name[-1] in _REPORTS and name[0] not in ("email", "post", "share") and name != ["transfer", "balance"]:
        return "get"
    # `refund_review` and `order_check` look at the thing. `post_review` does not.
    return name[-1] if name[-1] in _READ and name[0] not in ("post", "email", "share") else next(iter(known), None)


def _clause_risk(name: list[str]) -> Risk | None:
    if joined := len(name) == 1 and re.fullmatch(r"(send|delete|create|update)([a-z]{3,})", name[0]):
        name = [joined[1], joined[2]]
    verb = _verb(name)
    if verb is None:
        return None
    if name == ["add"] or name[:2] == ["text", "to"] or (name[-2:] == ["to", "user"] and verb == "respond"):
        return READS
    if (name[0], verb) in _LOCAL:
        return low("edit", "Works on the local repository or browser")
    if verb == "format" and name[-1] in ("disk", "drive", "volume"):
        return DESTROYS
    nouns = set(name) - {verb}
    if name[:2] in (["check", "in"], ["check", "out"]):
        return high("change", _REASONS["change"])
    if verb in _READ:
        secret = name[-1] in _SECRETS or name[-2:] in (["secret", "value"], ["api", "key"], ["private", "key"])
        return READS_SECRETS if secret and verb not in ("list", "ls", "scan", "validate", "check", "verify") else READS
    kind = _VERBS[verb]
    if verb == "transfer" and not nouns & _MONEY:
        hand_off = nouns & (_PEOPLE | {"call", "chat", "conversation", "ticket"})
        if hand_off or (name[1:2] in (["to"], ["back"]) and not nouns & words("account bank wallet savings iban card")):
            return low("change", "Hands the conversation to someone else")
        if nouns & words("file files ownership domain repo repository issue data"):
            kind = "change"
    if verb == "checkout" and "branch" in nouns:
        return low("edit", "Switches branch")
    if kind == "pay" or (verb in _MOVES_MONEY and nouns & _MONEY and not nouns & _NOT_MONEY):
        return PAYS
    if verb in ("place", "submit", "execute") and nouns & {"order", "orders"}:
        return PAYS
    if verb in ("open", "start", "launch", "process") and name[-1] in _OPENED and "browser" not in nouns:
        kind = "change"
    if kind == "run":
        inner = [word for word in name[name.index(verb) + 1 :] if word not in ("call", "run", "process")]
        if {"deployment", "migration", "migrations"} & nouns:
            inner = ["deploy", *inner]
        acts = _clause_risk(inner) if inner and verb not in ("open", "generate") else None
        return acts if acts and acts.tier is not Tier.none else low("run", "Runs something with no known risk")
    if kind == "destroy" or (kind == "delete" and (name[-1] in _WHOLE or nouns & {"all", "permanently"})):
        return DESTROYS
    if {"force", "push"} <= set(name):
        return FORCE_PUSHES
    if (kind in ("change", "delete") and name[-1] in _SCRATCH) or name[0] in ("todo", "draft"):
        return low("edit", "Changes a draft or the agent's own notes")
    if verb == "create" and name[-1] in ("deployment", "release"):
        kind = "deploy"
    if kind in ("deploy", "publish") and names_production(" ".join(name)):
        return DEPLOYS_TO_PRODUCTION
    return high(kind, _REASONS[kind])


def is_secret_name(name: str) -> bool:
    """Whether a variable's name says that it holds a credential."""
    found = split_name(name)
    last = found[-1] if found else ""
    return last in _SECRET_ENDS or last.endswith("password") or (last == "key" and (len(found) > 1 or name == "KEY"))
