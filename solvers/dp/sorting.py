"""A stable sort that needs no allocation: into buckets by leading bits, then by insertion."""

import numpy as np

from formulations.validation import Integers
from solvers.dp.decimals import float_bits
from solvers.jit import subkernel

KEY, ITEM, _SPARE_KEY, _SPARE_ITEM, _SLOT, _BUCKET_END = range(6)
SORTER_ROWS = 6
SCRATCH = _SLOT
_FEW = 24


@subkernel
def sort_items(sorter: Integers, start: int, stop: int) -> None:
    """Sort columns start:stop of the rows KEY and ITEM by key. The other rows are scratch."""
    keys, items = sorter[KEY], sorter[ITEM]
    falls = 0
    for index in range(start + 1, stop):
        falls += keys[index - 1] > keys[index]
    if falls == 0:
        return
    bucket = start
    sorter[_BUCKET_END, bucket] = stop
    while bucket < stop:
        end = sorter[_BUCKET_END, bucket]
        if end - bucket <= _FEW or not _split_bucket(sorter, bucket, end):
            bucket = end
    for index in range(start + 1, stop):
        key, item, slot = keys[index], items[index], index
        while slot > start and keys[slot - 1] > key:
            keys[slot], items[slot] = keys[slot - 1], items[slot - 1]
            slot -= 1
        keys[slot], items[slot] = key, item


@subkernel
def _split_bucket(sorter: Integers, start: int, stop: int) -> bool:
    """Deal a bucket's items into up to as many smaller ones, unless its keys are all equal."""
    keys, items = sorter[KEY, start:stop], sorter[ITEM, start:stop]
    spare_keys, spare_items = sorter[_SPARE_KEY, start:stop], sorter[_SPARE_ITEM, start:stop]
    slots, ends = sorter[_SLOT, start:stop], sorter[_BUCKET_END, start:stop]
    lowest = highest = keys[0]
    for index in range(len(keys)):
        lowest, highest = min(lowest, keys[index]), max(highest, keys[index])
        spare_keys[index], spare_items[index], slots[index] = keys[index], items[index], 0
    if lowest == highest:
        return False
    shift = max((float_bits((highest - lowest) / (len(keys) - 1)) >> 52) - 1022, 0)
    for index in range(len(keys)):
        slots[np.uint64((keys[index] - lowest) >> shift)] += 1
    filled = 0
    for index in range(len(keys)):
        slots[index], filled = filled, filled + slots[index]
        if slots[index] < len(keys):
            ends[slots[index]] = start + filled
    for index in range(len(keys)):
        bucket = np.uint64((spare_keys[index] - lowest) >> shift)
        slot = np.uint64(slots[bucket])
        keys[slot], items[slot] = spare_keys[index], spare_items[index]
        slots[bucket] += 1
    return True
