"""Finds and makes the worst word swaps of a whole batch, on ids alone."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import torch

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


class SwapTable(torch.nn.Module):
    """Words as a tokenizer spells them, each with its candidates. A word of several pieces is swapped whole."""

    keys: torch.Tensor  # sorted hashes of the words that have candidates
    first_option: torch.Tensor  # for each key, where its candidates begin in `options`
    option_count: torch.Tensor
    options: torch.Tensor  # numbers of spellings
    pieces: torch.Tensor  # all the spellings, end to end
    first_piece: torch.Tensor
    widths: torch.Tensor
    continues: torch.Tensor  # by id: whether it only ever follows another piece of its word

    def __init__(
        self, tokenizer: Tokenizer, ids: int, words: Iterable[str], substitutes: Callable[[str], Sequence[str]]
    ) -> None:
        super().__init__()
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
        keys, order = _hashes(*flat(list(table), cpu)).sort()
        counts = torch.tensor(list(map(len, table.values())), dtype=torch.long)
        pieces, widths = flat(list(numbers), cpu)
        tensors = {
            "keys": keys,
            "first_option": (counts.cumsum(0) - counts)[order],
            "option_count": counts[order],
            "options": torch.tensor([number for found in table.values() for number in found], dtype=torch.long),
            "pieces": pieces,
            "first_piece": widths.cumsum(0) - widths,
            "widths": widths,
            "continues": torch.from_numpy(continues),
        }
        for name, tensor in tensors.items():
            self.register_buffer(name, tensor, persistent=False)

    def _best(
        self, network: Network, entries: torch.Tensor, gradients: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """For each of these words, the spelling that lies furthest along its gradient, and how far."""
        owners, places = _ragged(self.first_option[entries], self.option_count[entries])
        distinct, numbers = self.options[places].unique(return_inverse=True)
        spelt = self.pieces[_ragged(self.first_piece[distinct], self.widths[distinct])[1]]
        vectors = word_vectors(network, spelt, self.widths[distinct]).float()
        reach = (vectors.index_select(0, numbers) * gradients.index_select(0, owners)).sum(1)
        furthest = reach.new_full(entries.shape, -torch.inf).scatter_reduce_(0, owners, reach, "amax")
        winners = distinct[numbers].masked_fill(reach < furthest[owners], -1)
        return torch.zeros_like(entries).scatter_reduce_(0, owners, winners, "amax"), furthest

    @torch.no_grad()
    def attack(
        self, network: Network, ids: torch.Tensor, lengths: torch.Tensor, gradient: torch.Tensor, rate: float
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Ids and lengths after the swaps that `gradient` ranks highest, on at most a share `rate` of each text."""
        if not len(self.keys):
            return ids, lengths
        self.to(ids.device)
        real = torch.arange(ids.shape[1], device=ids.device) < lengths[:, None]
        texts, columns = real.nonzero().T
        pieces = ids[real]
        begins = ~self.continues[pieces] | (columns == 0)
        words = begins.cumsum(0) - 1
        starts = begins.nonzero()[:, 0]
        widths = words.bincount()
        hashes = _hashes(pieces, widths)
        entries = torch.searchsorted(self.keys, hashes).clamp(max=len(self.keys) - 1)
        known = (self.keys[entries] == hashes).nonzero()[:, 0]

        gradients = gradient.new_zeros(len(starts), gradient.shape[2]).index_add_(0, words, gradient[real]).float()
        spellings, reach = self._best(network, entries[known], gradients[known])
        gains = torch.zeros(ids.shape, device=ids.device)
        at = texts[starts[known]], columns[starts[known]]
        gains[at] = reach - (word_vectors(network, pieces, widths).float() * gradients).sum(1)[known]
        budget = (rate * texts[starts].bincount()).floor().clamp(min=1)
        chosen = ((gains.argsort(dim=1, descending=True, stable=True).argsort(1) < budget[:, None]) & (gains > 0))[at]

        # Every word is a range, of the text's pieces or of the spellings that follow them here.
        sources = starts.clone()
        new_widths = widths.clone()
        swapped = known[chosen]
        sources[swapped] = len(pieces) + self.first_piece[spellings[chosen]]
        new_widths[swapped] = self.widths[spellings[chosen]]
        new_lengths = torch.zeros_like(lengths).index_add_(0, texts[starts], new_widths)
        place = torch.arange(int(new_lengths.max()), device=ids.device)
        new = ids.new_full((len(ids), len(place)), self.pad_id)
        new[place < new_lengths[:, None]] = torch.cat([pieces, self.pieces])[_ragged(sources, new_widths)[1]]
        if len(place) > self.max_length:  # the last id closes the text, so it stays
            last = new.gather(1, new_lengths[:, None] - 1)[:, 0]
            new = new[:, : self.max_length]
            new[:, -1] = torch.where(new_lengths > self.max_length, last, new[:, -1])
        return new, new_lengths.clamp(max=self.max_length)
