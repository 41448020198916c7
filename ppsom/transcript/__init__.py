"""Messages as data: their encoding, their store, and what they cost."""

from ppsom.transcript.codec import decode, encode
from ppsom.transcript.costs import Cost
from ppsom.transcript.message import Message
from ppsom.transcript.store import Transcript

__all__ = ["Cost", "Message", "Transcript", "decode", "encode"]
