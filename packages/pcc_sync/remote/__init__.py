"""Talking to the other side, which needs only sh and tar."""
