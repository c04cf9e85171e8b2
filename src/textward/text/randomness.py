"""Random streams that depend on a text and a seed, and on nothing global."""

from random import Random


def text_random(text: str, *seeds: int | str) -> Random:
    # Random hashes a bytes seed with SHA-512, so PYTHONHASHSEED plays no part.
    return Random(":".join([*map(str, seeds), text]).encode(errors="surrogatepass"))
