import pytest

from advgame.files import cells


@pytest.mark.parametrize("width", [1, 3, 7, 30])
def test_cells_keep_their_places_across_chunks_and_pieces(width, monkeypatch):
    monkeypatch.setattr(cells, "_CHUNK_CELLS", 14)
    monkeypatch.setattr(cells, "_PIECE_ROWS", 6)
    rows = [[f"{row}:{column}" for column in range(width)] for row in range(23)]
    frame = cells.string_frame(enumerate(rows, start=2), width)
    assert frame.to_numpy().tolist() == rows
    assert frame.index.tolist() == list(range(2, 25))
