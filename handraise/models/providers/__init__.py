"""A file for each row of `core.drafting.providers.PROVIDERS`, under the same name. Each has `model_at(endpoint)`."""
