"""The learned score: a shortlist from the top-k operator, features of each pair, and a small neural network."""
