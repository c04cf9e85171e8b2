"""Finds and makes the worst word swaps of a whole batch, on ids alone."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch

from textward.models.devices import fetched, sent
from textward.models.network import Network, word_vectors
from textward.models.tokenizer import ID_BYTES, Row, Tokenizer, flat, unpack

_MIXER = 0x5851F42D4C957F2D  # odd, so that hashes keep all their bits as they overflow


def _ragged(starts: torch.Tensor, counts: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Several ranges end to end: for each element, the number of its range and its value."""
    owners = torch.repeat_interleave(counts)
    return owners, torch.arange(len(owners), device=owners.device) + (starts - (counts.cumsum(0) - counts))[owners]


def _hashes(pieces: torch.Tensor, widths: torch.Tensor) -> torch.Tensor:
    """One for each word, given the words' pieces end to end."""
    owners, places = _ragged(torch.zeros_like(widths), widths)
    mixed = ((pieces + 1) * _MIXER + places) * _MIXER
    return torch.zeros_like(widths).index_add_(0, owners, (mixed ^ (mixed >> 29)) * _MIXER)


class _Words(NamedTuple):
    """A batch's words."""

    pieces: torch.Tensor  # their ids, end to end
    places: torch.Tensor  # of each piece, in the flattened batch
    owners: torch.Tensor  # for each piece, the number of its word
    widths: torch.Tensor  # of each word


class SwapTable:
    """Words as a tokenizer spells them, each with its candidates. A word of several pieces is swapped whole.

    The table and all its indexing stay on the host. Only products of vectors are taken on the network's device, so a
    batch waits for that twice: for its ids, and for those products.
    """

    def __init__(
        self, tokenizer: Tokenizer, ids: int, words: Iterable[str], substitutes: Callable[[str], Sequence[str]]
    ) -> None:
        self.pad_id = tokenizer.pad_id
        self.max_length = tokenizer.max_length
        words = list(words)
        numbers = dict[Row, int]()
        spelt = tokenizer.encode_words(words)
        [unknown] = tokenizer.encode_words([tokenizer.unknown_token])
        table: dict[Row, list[int]] = {}
        for word, row in zip(words, spelt, strict=True):
            if row not in table and row != unknown and (found := tokenizer.encode_words(substitutes(word))):
                table[row] = [numbers.setdefault(new, len(numbers)) for new in dict.fromkeys(found)]
        continues = np.zeros(ids, bool)
        cpu = torch.device("cpu")
        continues[unpack([row[ID_BYTES:] for row in spelt])] = True
        continues[unpack([row[:ID_BYTES] for row in spelt])] = False
        self.keys, order = _hashes(*flat(list(table), cpu)).sort()  # of the words that have candidates
        counts = torch.tensor(list(map(len, table.values())), dtype=torch.long, device=cpu)
        self.pieces, self.widths = flat(list(numbers), cpu)  # all the spellings, end to end
        self.first_piece = self.widths.cumsum(0) - self.widths
        self.options = torch.tensor([n for found in table.values() for n in found], dtype=torch.long, device=cpu)
        self.first_option = (counts.cumsum(0) - counts)[order]  # for each key, among those numbers of spellings
        self.option_count = counts[order]
        self.continues = torch.from_numpy(continues)  # by id: whether it only ever follows another piece of its word

    def _best(
        self, network: Network, words: _Words, known: torch.Tensor, entries: torch.Tensor, gradient: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """For each `known` word, the spelling that lies furthest along its gradient, and how much that gains."""
        owners, places = _ragged(self.first_option[entries], self.option_count[entries])
        distinct, numbers = self.options[places].unique(return_inverse=True)
        spelt = self.pieces[_ragged(self.first_piece[distinct], self.widths[distinct])[1]]

        send = partial(sent, device=gradient.device)
        by_piece = gradient.flatten(0, 1).index_select(0, send(words.places))
        by_word = gradient.new_zeros(len(words.widths), gradient.shape[2]).index_add_(0, send(words.owners), by_piece)
        new = word_vectors(network, send(spelt), send(self.widths[distinct])).float()
        old = word_vectors(network, send(words.pieces), send(words.widths)).float()
        reach = (new.index_select(0, send(numbers)) * by_word.float().index_select(0, send(known[owners]))).sum(1)
        reach, reached = fetched([reach, (old * by_word.float()).sum(1)])

        furthest = reach.new_full(entries.shape, -torch.inf).scatter_reduce_(0, owners, reach, "amax")
        winners = distinct[numbers].masked_fill(reach < furthest[owners], -1)
        return torch.zeros_like(entries).scatter_reduce_(0, owners, winners, "amax"), furthest - reached[known]

    @torch.no_grad()
    def attack(
        self, network: Network, ids: torch.Tensor, lengths: torch.Tensor, gradient: torch.Tensor, rate: float
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Ids and lengths after the swaps that `gradient` ranks highest, on at most a share `rate` of each text."""
        if not len(self.keys):
            return ids, lengths
        ids, lengths = fetched([ids, lengths])
        real = torch.arange(ids.shape[1], device=ids.device) < lengths[:, None]
        texts, columns = real.nonzero().T
        pieces = ids[real]
        begins = ~self.continues[pieces] | (columns == 0)
        owners = begins.cumsum(0) - 1
        starts = begins.nonzero()[:, 0]
        words = _Words(pieces, texts * ids.shape[1] + columns, owners, owners.bincount())
        hashes = _hashes(pieces, words.widths)
        entries = torch.searchsorted(self.keys, hashes).clamp(max=len(self.keys) - 1)
        known = (self.keys[entries] == hashes).nonzero()[:, 0]

        spellings, best_gains = self._best(network, words, known, entries[known], gradient)
        gains = best_gains.new_zeros(ids.shape)
        at = texts[starts[known]], columns[starts[known]]
        gains[at] = best_gains
        budget = (rate * texts[starts].bincount()).floor().clamp(min=1)
        chosen = ((gains.argsort(dim=1, descending=True, stable=True).argsort(1) < budget[:, None]) & (gains > 0))[at]

        # Every word is a range, of the text's pieces or of the spellings that follow them here.
        sources = starts.clone()
        sources[known[chosen]] = len(pieces) + self.first_piece[spellings[chosen]]
        new_widths = words.widths.clone()
        new_widths[known[chosen]] = self.widths[spellings[chosen]]
        new_lengths = torch.zeros_like(lengths).index_add_(0, texts[starts], new_widths)
        place = torch.arange(int(new_lengths.max()), device=ids.device)
        new = ids.new_full((len(ids), len(place)), self.pad_id)
        new[place < new_lengths[:, None]] = torch.cat([pieces, self.pieces])[_ragged(sources, new_widths)[1]]
        if len(place) > self.max_length:  # the last id closes the text, so it stays
            last = new.gather(1, new_lengths[:, None] - 1)[:, 0]
            new = new[:, : self.max_length]
            new[:, -1] = torch.where(new_lengths > self.max_length, last, new[:, -1])
        return sent(new, gradient.device), sent(new_lengths.clamp(max=self.max_length), gradient.device)
