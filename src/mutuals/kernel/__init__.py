"""The top k entries of each row of A·W·Bᵀ, for sparse matrices A and B and column weights W.

The operator has no notion of friends, rules or score names. Each column w that row u of A and row c of B share adds

    ceil(W[w] * A[u, w] * float32(B[c, w] * candidate_factor[c]))

to an integer S, where the last three factors are 1 if the matrices have no values. Then

    sort_score = S ** power / (row_term[u] + candidate_term[c] + overlap * S)

Ties go to the lower c. The candidates of row u never include u, a column of u, or a pair in `excluded_pairs`, and
are all in its partition. A row with a negative partition has none.
"""

from mutuals.kernel.ranker import ScoreTerms, TopKRanker
from mutuals.kernel.sparse import CsrMatrix

__all__ = ["CsrMatrix", "ScoreTerms", "TopKRanker"]
