"""The shop's records, and a judge that needs no model."""

import json

ORDERS = {
    "A-17": {"item": "mug", "paid": 18.0, "refunded": 0.0},
    "B-52": {"item": "espresso machine", "paid": 640.0, "refunded": 0.0},
}


def judge(query: str, draft: str) -> dict:
    """`draft` is the call, as JSON. A refund passes if the customer named the order, and that much is still owed."""
    arguments = json.loads(draft)["arguments"]
    order = ORDERS.get(arguments["order"])
    if order is None or arguments["order"] not in query:
        return {"score": 0.0, "reasons": ["The customer did not name this order."]}
    if not 0 < arguments["amount"] <= order["paid"] - order["refunded"]:
        return {"score": 0.0, "reasons": ["That is not an amount that the customer can get back."]}
    return {"score": 1.0}
