"""The amounts in a call that moves money, and how far a grant that was given with it reaches."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Self
from urllib.parse import parse_qs

from handraise.core.errors import Invalid
from handraise.core.fields import MAX_DEPTH, Record
from handraise.core.risk import Tier, shell_command
from handraise.core.risk.names import split_name
from handraise.core.risk.tiers import words
from handraise.core.text import excerpt

# Words in the names of arguments. The first set shows that a call moves money, whatever its tool is called.
_MONEY = words("""
    amount amounts amt price prices cost fee fees cents dollars euros usd eur gbp chf jpy cad aud inr pence pounds yen
    money cash worth budget salary wage subtotal betrag preis gebühr montant prix frais importe monto precio importo
    prezzo preço preco quantia bedrag prijs belopp beløb beløp kwota cena částka tutar fiyat сумма цена ποσό""")
_MONEY_UNSPACED = re.compile("金额|金額|价格|價格|価格|料金|금액|가격|مبلغ|סכום")
# Words in the name of a tool that hands out money or its like, though its risk is not that of a payment.
_MONEY_TOOLS = words("""
    voucher coupon discount rebate cashback compensate compensation goodwill bonus tip credit credits debit deposit
    balance wallet topup giftcard waive redeem loan bid erstatten erstattung gutschrift zahlen zahlung bezahlen
    überweisen ueberweisen überweisung reembolsar reembolso pagar pago transferir rembourser remboursement payer
    paiement virement rimborsare rimborso pagare terugbetalen betalen""")
_COUNTS = words("quantity qty count units shares")
_AMOUNTS = _MONEY | _COUNTS | words("total subtotal sum value money tip tax percent percentage full all max")
_CURRENCIES = words("currency ccy unit denomination asset coin symbol ticker")
_MANY = words("ids orders invoices accounts customers users recipients payees to")
_LABELS = words("id ids uuid number no nr ref reference code key date time timestamp at")
_THINGS = words("""
    order orders invoice account customer user ticket transaction booking iban card sku to from recipient payee item
    items product line zip phone year month day version page index n""")

# "1,000" and "1.000" are left out, since readers differ on them by a factor of a thousand.
_NUMBERS = {
    r"\d+|\d+\.(\d{1,2}|\d{4,})|0\.\d+|\d{1,3}(,\d{3})+\.\d+|\d{1,3}(,\d{3}){2,}": str.maketrans("", "", ","),
    r"\d+,\d{1,2}|\d{1,3}(\.\d{3})+,\d{1,2}": str.maketrans(",", ".", "."),
}
_WRITTEN = re.compile(r"([+-]?)([^\d\s.,+-]{0,4}) ?([+-]?)([0-9][0-9.,]{0,40}) ?([^\d\s.,+-]{0,10})")
_CURRENCY = re.compile(r"[$€£¥₹₽₺₩]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR")
# Letters and digits, as in "A-17", are no amount unless their argument says so. "17 EUR" is one.
_CODE = re.compile(r"(?!.* [A-Z]{3}$|[A-Z]{3} ).*[A-Za-z].*")


class Money(Record):
    """What a call moves, or the most that a grant lets one call move."""

    amounts: dict[str, float]
    """By argument and currency, such as "items.price in EUR". The items of a list are added up."""
    exact: dict[str, list[str]]
    """What may say how much but cannot be read as a number, and so must stay the same."""

    def covers(self, call: "Money") -> bool:
        # Leaving an amount out often means "all of it", and the other sign moves money the other way.
        if call.exact != self.exact or call.amounts.keys() != self.amounts.keys():
            return False
        return all(min(cap, 0) <= call.amounts[name] <= max(cap, 0) for name, cap in self.amounts.items())

    def up_to(self, cap: float | dict[str, float] | None) -> Self:
        """With the cap that a person chose. Each amount keeps its sign."""
        if cap is None:
            return self
        if not isinstance(cap, dict):
            cap = dict.fromkeys(self.amounts, cap) if len(self.amounts) == 1 else {}
        if not cap or cap.keys() - self.amounts.keys():
            names = excerpt(", ".join(f'"{name}"' for name in self.amounts)) or "it has none"
            raise Invalid(f"`cap` must say which of this call's amounts it is for: {names}.")
        signed = {name: math.copysign(size, self.amounts[name]) for name, size in cap.items()}
        return self.model_copy(update={"amounts": self.amounts | signed})


def in_words(cap: dict[str, float]) -> str:
    return ", ".join(f"{name} up to {size:,.15g}" for name, size in cap.items()) or "only calls that name no amount"


def money_in(tool: str, arguments: dict[str, Any], tier: Tier, kind: str) -> Money | None:
    """None for a call that moves no money, going by its risk's tier and kind, and its arguments' names."""
    # A shell line that pays is critical, and so is only ever granted word for word.
    if tier is Tier.none or shell_command(tool, arguments) is not None:
        return None
    values = list(_values(arguments, _Position()))
    if kind != "pay" and not any(_shows_money(tool, at, value) for at, value in values):
        return None
    numbers, exact = defaultdict[str, list[Decimal]](list), defaultdict[str, list[str]](list)
    # Where no name says which argument is the amount, any text with a digit may hold it.
    is_plain = any(at.words & _MONEY and not at.is_label and _number(value) for at, value in values)
    for at, value in values:
        if isinstance(value, _Several):
            exact[at.name()].append(f"{value.count} items")
            continue
        if at.is_label:
            continue
        number, unit = _number(value) or (None, "")
        if number is not None and (at.is_amount or not (isinstance(value, str) and _CODE.fullmatch(value))):
            numbers[at.name(unit)].append(number * at.times)
        elif at.is_amount or (not is_plain and isinstance(value, str) and re.search(r"\d", value)):
            exact[at.name()].append(json.dumps(value))
    amounts = {}
    for name, parts in numbers.items():
        if min(parts) < 0 < max(parts) or not math.isfinite(total := float(sum(parts))):
            exact[name] += map(str, parts)
        else:
            amounts[name] = total
    return Money(amounts=amounts, exact=exact)


def _shows_money(tool: str, at: "_Position", value: object) -> bool:
    if at.is_label or isinstance(value, _Several):
        return False
    if at.words & _MONEY:
        return True
    number = _number(value)
    return bool(number and (_CURRENCY.search(f"{at.currency} {number[1]}") or _words(tool) & _MONEY_TOOLS))


def _words(name: str) -> set[str]:
    """In any script."""
    found = {*split_name(name), *re.findall(r"[^\W\d_]+", name.lower())}
    return found | {"amount"} if _MONEY_UNSPACED.search(name) else found


@dataclass(frozen=True)
class _Several:
    """A list of those who are paid, each of whom may get the amount."""

    count: int


@dataclass(frozen=True)
class _Position:
    """Where in the arguments a value is."""

    path: tuple[str, ...] = ()
    words: frozenset[str] = frozenset()
    """Of every key on the path."""
    last: str = ""
    currency: str = ""
    times: Decimal = Decimal(1)

    @property
    def is_amount(self) -> bool:
        return bool(self.words & _AMOUNTS)

    @property
    def is_label(self) -> bool:
        """Whether a number here says which, and not how much."""
        return self.last in _LABELS or (self.last in _THINGS and not self.is_amount)

    def name(self, unit: str = "") -> str:
        units = " ".join(dict.fromkeys(filter(None, (self.currency, unit))))
        return ".".join(self.path) + (f" in {units}" if units else "")


def _values(
    value: object, at: _Position, depth: int = 0, *, listed: bool = False
) -> Iterator[tuple[_Position, object]]:
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    elif isinstance(value, str) and "=" in value and not re.search(r"\s", value):  # A form, or a URL's query.
        path, _, query = value.rpartition("?")
        if any(_words(key) & _MONEY for key in parse_qs(query)):
            value = {"": path} | parse_qs(query, keep_blank_values=True)
    if depth > 2 * MAX_DEPTH or not isinstance(value, dict | list | tuple):
        yield at, value
    elif not isinstance(value, dict):
        if at.last in _MANY and len(value) > 1 and not any(isinstance(item, dict) for item in value):
            yield at, _Several(len(value))
        for item in value:
            yield from _values(item, at, depth + 1, listed=True)
    else:
        named = {key: split_name(key) or [""] for key in value}
        units = {key for key in value if _is_currency(named[key], value[key])}
        currency = excerpt(" ".join(str(value[key]).upper() for key in sorted(units)), 100) or at.currency
        counts = [_number(value[key]) for key in value if listed and named[key][-1] in _COUNTS]
        # Prices and quantities that were added up apart could be shuffled into a far larger bill.
        times = next((abs(count[0]) for count in counts if count), Decimal(1))
        for key, name in named.items():
            if key not in units:
                weight = at.times if name[-1] in _COUNTS else at.times * times
                inner = _Position(
                    (*at.path, excerpt(key, 100)), at.words | _AMOUNTS & _words(key), name[-1], currency, weight
                )
                yield from _values(value[key], inner, depth + 1)


def _is_currency(name: list[str], value: object) -> bool:
    return isinstance(value, str) and not _number(value) and bool(_CURRENCIES & {*name[-2:]})


def _number(value: object) -> tuple[Decimal, str] | None:
    """A number, and the unit that is written with it, as in "$5" or "5,50 EUR"."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return (Decimal(str(value)), "") if -1e300 < value < 1e300 else None
    if isinstance(value, str) and (found := _WRITTEN.fullmatch(value.strip())):
        first, before, second, digits, after = found.groups()
        for pattern, plain in _NUMBERS.items():
            if re.fullmatch(pattern, digits) and not (first and second):
                return Decimal(first + second + digits.translate(plain)), before + after
    return None
