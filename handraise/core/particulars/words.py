"""Which words are known to say nothing about anyone. A word that is not known is in doubt, whatever its language."""

import gzip
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from handraise.core.risk.tiers import words

GRAMMAR = words("""
    a an the and or but if of to in on at by for from with as is are be do does can not no yes it this that i we you my
    our your they what how when where which who""")
WEEKDAYS = frozenset(
    f"{day}day{ending}" for day in ("mon", "tues", "wednes", "thurs", "fri", "satur", "sun") for ending in ("", "s")
)
ABBREVIATIONS = words("ok faq faqs pdf vat id url api sms atm pin usb tv diy wifi yes no")
NUMBERS = words("""
    zero nought one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion
    hundreds thousands millions dozen half quarter twice thrice second third fourth fifth sixth seventh eighth ninth
    tenth eleventh twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth
    thirtieth percent dollar dollars euro euros pound pounds cent cents pence quid bucks grand fiver tenner""")
PLACES = words("""
    street road avenue lane boulevard terrace crescent square drive court gardens alley mews cottage villa farm village
    apartment flat suite upstairs downstairs opposite porch doorstep doormat lives lived""")
PEOPLE = words("""
    he she him her his hers himself herself mr mrs ms dr sir madam named called surname nickname aka signed neighbor
    neighbors neighbour neighbours wife husband spouse girlfriend boyfriend son daughter mother father mum mom dad
    brother sister aunt uncle cousin niece nephew grandma grandpa grandmother grandfather landlord landlady roommate
    flatmate boss colleague concierge caretaker janitor lady gentleman woman family household""")
PRIVATE = words("""
    pregnant pregnancy diabetes diabetic diagnosis diagnosed illness disease depression therapy medication surgery
    hospital disability divorce divorced died funeral widow bankrupt bankruptcy overdrawn arrears debt owe owes salary
    unemployed arrested prison convicted born birthday yesterday today tonight tomorrow ago cancer tumor tumour dementia
    asthma epilepsy autism anxiety stroke dialysis transplant miscarriage abortion fertility addiction rehab
    psychiatrist psychiatric hospice clinic deceased bereavement widowed custody jail probation parole eviction evicted
    homeless redundancy fired sacked asylum deported abuse abusive affair gay lesbian transgender""")
MEDICAL_ENDINGS = ("therapy", "itis", "osis", "emia", "ectomy", "otomy", "oscopy", "phrenia")
EVERYONES = words("""
    order orders account password username email mail address name details data profile settings parcel package delivery
    card payment invoice invoices receipt bill subscription plan membership booking reservation ticket purchase item
    items refund return money points phone device app basket cart balance pin statement own""")
"""What any customer has, so that "my" before it gives nothing away."""

NAMES_BY_PLACE = words("""
    hope summer winter spring chance charity sky sunny river honey rain storm star destiny harmony blossom art kit love
    white black green gray grey blue wood stone west north long short day page price banks bond fields strong""")
"""Everyday words, which are in doubt only where a person's name would stand."""

_RARELY_NAMES = words("""
    acts am apple art as at ball banks battle be best black bond branch bright cabinet cage case cash chance charity
    cotton craft creation creator cross cruise day delicious dial doctor earth east enterprise fields flowers glass good
    grass green grey gray handy head holder holiday hope house ill in independence internet it job jobs key kit land
    left lie little long lot love mass media miss mobile more nationwide nice normal north numbers orange page pan park
    parks pole poles polish post price rather reading red representative ride root sand sellers set sharp short small
    snow south spam staples stone strong summer sun superior sweet target tell tyre union visa wall walls wash weeks
    west white windows major wonder wood zipper zippers click days prices link sample samples goods manual ups houses
    keys lens bills blank stamps sheets seal counts merchant minor cloud stack jeans angle sells wines wages brake
    brakes showers scales toner""")
_ALSO_NAMES = words("""
    will angel brandy buddy cherry dot felicity forest ginger jasmine jasper junior kitty marina peg rock trinity""")
# The lexicon holds only nouns, verbs, adjectives and adverbs, and few from shops or the web.
_MISSING = words("""
    all another any anybody anyone anything both each either every everybody everyone everything many neither nobody
    none some somebody someone something such these those me us them its mine ours yours their theirs myself yourself
    itself ourselves themselves whom whose whatever whichever whoever against although among because despite during into
    nor onto per than toward towards unless until upon versus via whereas whether etc cannot hey hi non re app apps
    topping cryptocurrency accessible accessory accessories admin ads blog chargeback county dropdown gallery info login
    logins logout offline preorder preorders processor signup tab tech unsubscribe username website websites""")
_ALWAYS_ORDINARY = GRAMMAR | WEEKDAYS | ABBREVIATIONS | _RARELY_NAMES | _MISSING


@cache
def _lists() -> tuple[frozenset[str], frozenset[str]]:
    """Words, and names, both in lower case."""
    from zxcvbn.frequency_lists import FREQUENCY_LISTS

    # Importing lemminflect would load spaCy, where that is installed. Its lexicon gives a name its capital.
    lexicon = Path(str(distribution("lemminflect").locate_file("lemminflect/resources/lemma_lu.csv.gz")))
    entries = {line.partition(",")[0] for line in gzip.decompress(lexicon.read_bytes()).decode().splitlines()}
    known = frozenset(filter(str.islower, entries))
    people = (FREQUENCY_LISTS[each] for each in ("female_names", "male_names", "surnames"))
    names = _ALSO_NAMES.union(map(str.lower, entries - known), *people)
    return known, names - _ALWAYS_ORDINARY


def is_ordinary(word: str) -> bool:
    """For a word in lower case."""
    known, names = _lists()
    return (word in known and word not in names) or word in _ALWAYS_ORDINARY


def is_also_a_name(word: str) -> bool:
    """As "bill" and "rose" are."""
    known, names = _lists()
    return word in known and word in names
