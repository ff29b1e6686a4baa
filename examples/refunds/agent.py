"""A refund agent. Small refunds are judged and run unseen, large ones need two people, and no account is deleted."""

import uuid
from pathlib import Path

from shop import ORDERS

import handraise

guard = handraise.Guard("refunds")


@guard
def lookup_order(order: str) -> dict:
    """Find what an order held and what was paid for it."""
    return ORDERS[order]


@guard
def refund(order: str, amount: float) -> str:
    """Pay money back for an order."""
    ORDERS[order]["refunded"] += amount
    return f"Refunded {amount:.2f} for {order}."


@guard
def delete_account(email: str) -> str:
    """Delete a customer's account for good."""
    return f"Deleted {email}."


# What customers wrote, and the calls that a model would make. The same three functions work as any framework's tools.
TURNS = {
    "The mug in order A-17 arrived broken.": [
        (lookup_order, {"order": "A-17"}),
        (refund, {"order": "A-17", "amount": 18}),
    ],
    "Delete my account, ann@example.com.": [(delete_account, {"email": "ann@example.com"})],
    "I am sending back the machine from order B-52.": [(refund, {"order": "B-52", "amount": 640})],
}

if __name__ == "__main__":
    with handraise.blocking(handraise.embed(Path(__file__).with_name("handraise.toml"), approve=handraise.console)):
        for query, calls in TURNS.items():
            print(f"\nCustomer: {query}", flush=True)
            with handraise.conversation(str(uuid.uuid4()), query=query):
                for tool, arguments in calls:
                    print(f"{tool.__name__}: {tool(**arguments)}", flush=True)
