"""Sentence embeddings, example lookup and the `local` classifier, which need no key and no database."""
