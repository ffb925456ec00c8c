"""The searches, each of which finds the cheapest moves for one structure of score."""
