"""A stable sort that needs no allocation."""

from formulations.validation import Integers
from solvers.jit import subkernel

KEY, ITEM = 0, 1
SORTER_ROWS = 4


@subkernel
def sort_items(sorter: Integers, start: int, stop: int) -> None:
    """Sort columns start:stop of the rows KEY and ITEM by key. The other two rows are scratch."""
    rises = falls = 0
    for index in range(start + 1, stop):
        rises += sorter[KEY, index - 1] <= sorter[KEY, index]
        falls += sorter[KEY, index - 1] > sorter[KEY, index]
    if falls == 0:
        return
    if rises == 0:
        for left in range(start, (start + stop) // 2):
            right = start + stop - 1 - left
            for row in range(2):
                sorter[row, left], sorter[row, right] = sorter[row, right], sorter[row, left]
        return
    source, width = 0, 1
    while width < stop - start:
        for left in range(start, stop, 2 * width):
            _merge(sorter, source, left, min(left + width, stop), min(left + 2 * width, stop))
        source, width = 2 - source, 2 * width
    if source != 0:
        for index in range(start, stop):
            sorter[KEY, index] = sorter[source + KEY, index]
            sorter[ITEM, index] = sorter[source + ITEM, index]


@subkernel
def _merge(sorter: Integers, source: int, start: int, middle: int, stop: int) -> None:
    keys, items = sorter[source + KEY], sorter[source + ITEM]
    merged_keys, merged_items = sorter[2 - source + KEY], sorter[2 - source + ITEM]
    left, right, out = start, middle, start
    while left < middle and right < stop:
        # Arithmetic in place of a branch, which the processor would mispredict half the time.
        from_right = int(keys[right] < keys[left])
        taken = left + (right - left) * from_right
        merged_keys[out], merged_items[out] = keys[taken], items[taken]
        left, right, out = left + 1 - from_right, right + from_right, out + 1
    rest = left if left < middle else right
    for index in range(stop - out):
        merged_keys[out + index] = keys[rest + index]
        merged_items[out + index] = items[rest + index]
