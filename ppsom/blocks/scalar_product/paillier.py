"""The scalar product of Goethals, Laur, Lipmaa and Mielikäinen (2004), on Paillier encryption."""

from collections.abc import Sequence
from fractions import Fraction

from ppsom.blocks.decimals import scaled_range
from ppsom.blocks.exact import Number, Range, signed
from ppsom.blocks.scalar_product.task import discloses, longest, product_bound, running
from ppsom.blocks.wire import receive_integers, to_words
from ppsom.crypto.paillier import KEY_BITS, PrivateKey, PublicKey
from ppsom.errors import InputError
from ppsom.runs import Public
from ppsom.runtime import Party
from ppsom.task import Protocol

_CHUNK = 64  # values a message, so that one party combines while the other encrypts


async def paillier_product(
    me: Party, values: Sequence[Number], within: Range, *, key_bits: int = KEY_BITS, tag: str = "product"
) -> Fraction:
    """Return the scalar product of two parties' vectors.

    The first party sends its values encrypted. The second weighs them by its own and adds a fresh encryption of a
    random number, so that each ends with a share of the product. Then they exchange the shares.

    Learns: each party gets the product and the vectors' length.
    Cost: an encryption and a ciphertext for each value.
    """
    scaled, (peer,), words = within.scale(values), me.peers, -(-key_bits // 32)
    _check_range(within, len(scaled), key_bits)
    chunks = [scaled[start : start + _CHUNK] for start in range(0, len(scaled), _CHUNK)]

    async def receive(name: str, count: int) -> list[int]:
        return await receive_integers(me, peer, f"{tag}/{name}", (count, words))

    if me.index == 0:
        private = await me.compute(PrivateKey.generate, me.tape, key_bits)
        key = private.public
        await me.send(peer, f"{tag}/key", to_words([key.modulus], words))
        for done, chunk in enumerate(chunks, 1):
            await me.send(peer, f"{tag}/encrypted", to_words(await me.compute(private.encrypt, chunk, me.tape), words))
            me.progress(done, len(chunks))
        share = private.decrypt(*await receive("combined", 1))
        me.observe(f"{tag}/decrypted", share)
    else:
        key = PublicKey(*await receive("key", 1))
        share = me.tape.below(key.modulus)
        (total,) = key.encrypt([-share], me.tape)
        for chunk in chunks:
            total = await me.compute(key.combine, [total, *await receive("encrypted", len(chunk))], [1, *chunk])
        await me.send(peer, f"{tag}/combined", to_words([total], words))
    await me.send(peer, f"{tag}/share", to_words([share], words))
    return Fraction(signed(share + (await receive("share", 1))[0], key.modulus), within.denominator**2)


def _check_range(within: Range, length: int, key_bits: int, advice: str = "") -> None:
    if product_bound(within, length).bit_length() >= key_bits:
        raise InputError(f"a Paillier key of {key_bits} bits is too short for products in this range{advice}")


def _check(public: Public) -> None:
    advice = "; lower params.digits or params.decimals, or use `secure`"
    _check_range(scaled_range(public), longest(public), KEY_BITS, advice)


PROTOCOL = Protocol(run=running(paillier_product), discloses=discloses, check=_check)
