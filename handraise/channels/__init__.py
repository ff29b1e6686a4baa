"""Sending one message to one channel. Nothing outside this package sees a channel's URL or secret."""
