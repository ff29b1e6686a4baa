"""What an HTTP request does, going by its method and address."""

import re

from handraise.core.risk import own
from handraise.core.risk.expansion import gaps
from handraise.core.risk.names import PAYS, is_secret_name, split_name
from handraise.core.risk.paths import Places
from handraise.core.risk.tiers import READS, Risk, critical, high, low, words, worst

SENDS = high("send", "Sends data to another machine")
SENDS_SECRETS = critical("secret", "Sends credentials or a file that holds them over the network")
_PAYING = words("charges payments refunds payouts transfers intents charge pay refund transfer payout")


def is_local(url: str) -> bool:
    return bool(re.match(r"(?i)(https?://)?(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]|(?=:))(:[\w\0]+)?([/?]|$)", url))


def holds_secret(text: str) -> bool:
    from handraise.core.secrets import find_secrets  # Its patterns take time to compile, and few calls need them.

    return bool(find_secrets(text))


def request_risk(method: str, url: str, places: Places) -> Risk:
    if url.lower().startswith("file:"):
        return places.reading(url[5:])
    if reaches_us := own.address_risk(url, places.surroundings):
        return reaches_us
    if re.search(r"169\.254\.169\.254|metadata\.google\.internal", url):
        return high("secret", "Asks the cloud's metadata service, which hands out credentials")
    method = method.upper()
    if is_local(url) and method != "DELETE":
        return READS if method == "GET" else low("run", "Calls a server on this machine")
    carried = high("secret", "Puts a credential or a file's contents in an address")
    leaks = any(is_secret_name(name) or name in ("(cat", "(base64", "(env") for name in gaps(url))
    if method in ("GET", "HEAD", "OPTIONS"):
        return carried if leaks or holds_secret(url) else READS
    if method == "DELETE":
        return high("delete", "Sends an HTTP DELETE")
    pays = _PAYING & set(split_name(url.partition("?")[0][-200:])[-2:])
    return worst([PAYS if pays else None, SENDS])
