"""Finding a vectoriser's words in texts, and writing edits back into them."""
