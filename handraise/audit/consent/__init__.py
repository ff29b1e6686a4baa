"""Whether a person agreed to a call: what was proposed, what they replied, and what the call does."""
