models:
  - name: evaluation
    config:
      database: "{{ (target.database if project_name == 'mutuals' else none) | as_native }}"
      schema: "{{ (none if project_name == 'mutuals' else 'mutuals') | as_native }}"
      persist_docs: {relation: true, columns: true}
      contract: {enforced: true}
    description: >-
      One row per score and band of users: how many hidden friendships came back when recommending from the rest.
      Only an evaluation writes it, so it describes the data as of evaluated_at.
    columns:
      - name: score
        data_type: varchar
        description: What candidates were ranked by; most_popular for offering everyone the best-connected people; or baseline for the lists of another system.
      - name: band
        data_type: varchar
        description: The users of this row, by how many friends they had left after the hiding; all, for everyone.
      - name: band_order
        data_type: integer
        description: Sorts the bands, from 0 for all.
      - name: place
        data_type: integer
        description: The score's place in its band by recall, from 1. Ties go by NDCG.
      - name: user_count
        data_type: bigint
        description: Users with a hidden friendship, over whom the measures are averaged.
      - name: hidden_count
        data_type: bigint
        description: Their hidden friendships. One that holds both ways counts for each of the two.
      - name: precision
        data_type: double
        description: Mean share of the k places that went to a hidden friend. An empty place is a miss.
      - name: precision_low
        data_type: double
        description: Lower end of the 95% confidence interval of precision; null for a single user.
      - name: precision_high
        data_type: double
        description: Upper end of the 95% confidence interval of precision; null for a single user.
      - name: recall
        data_type: double
        description: Mean share of a user's hidden friends who came back in the top k.
      - name: recall_low
        data_type: double
        description: Lower end of the 95% confidence interval of recall; null for a single user.
      - name: recall_high
        data_type: double
        description: Upper end of the 95% confidence interval of recall; null for a single user.
      - name: ndcg
        data_type: double
        description: Mean normalised discounted cumulative gain, in which a hit counts 1 / log2(rank + 1) and the best possible list scores 1.
      - name: ndcg_low
        data_type: double
        description: Lower end of the 95% confidence interval of ndcg; null for a single user.
      - name: ndcg_high
        data_type: double
        description: Upper end of the 95% confidence interval of ndcg; null for a single user.
      - name: hit_rate
        data_type: double
        description: Share of users with a hidden friend in their top k.
      - name: hit_rate_low
        data_type: double
        description: Lower end of the 95% confidence interval of hit_rate; null for a single user.
      - name: hit_rate_high
        data_type: double
        description: Upper end of the 95% confidence interval of hit_rate; null for a single user.
      - name: recall_gap
        data_type: double
        description: The recall of the score in first place less that of this one.
      - name: recall_gap_low
        data_type: double
        description: Lower end of the 95% confidence interval of recall_gap, paired by user; null for a single user.
      - name: recall_gap_high
        data_type: double
        description: Upper end of the 95% confidence interval of recall_gap, paired by user; null for a single user.
      - name: two_hop_share
        data_type: double
        description: Share of the hidden friendships that still had a mutual friend. No score can find the others.
      - name: recall_ceiling
        data_type: double
        description: The recall of a perfect ranking of the candidates within two hops.
      - name: is_behind
        data_type: boolean
        description: Whether this score trails the first beyond noise, which takes a recall_gap_low above 0 and at least 30 users.
      - name: k
        data_type: integer
        description: The length of each list, which is the top_k setting.
      - name: split
        data_type: varchar
        description: How the hidden pairs were chosen, by hash or by time.
      - name: hidden_percent
        data_type: integer
        description: The share of pairs that was to be hidden.
      - name: seed
        data_type: bigint
        description: The seed of the hash; null for a split by time.
      - name: friendship_rule
        data_type: varchar
        description: The friendship rule under which both sides of the split were read.
      - name: min_mutual_friends
        data_type: bigint
        description: Fewest mutual friends that a recommendation could have.
      - name: cold_start
        data_type: boolean
        description: Whether each score's short lists were filled with well-connected people.
      - name: half_life
        data_type: varchar
        description: The half_life setting of every score but learned, or null.
      - name: weight_column
        data_type: varchar
        description: The weight_column setting, or null. The learned score uses it only through a trained model.
      - name: model
        data_type: varchar
        description: The model file of the learned score, or null for the pretrained one.
      - name: input
        data_type: varchar
        description: The friend data that was evaluated.
      - name: evaluated_at
        data_type: timestamp
        description: When the evaluation ran, in UTC. If that is before graph_summary.built_at, the data may have changed since.

  - name: eval_mutuals__baseline
    description: One row per hidden friend in the top k when each user is offered the people whom most others have as a friend.

  - name: eval_mutuals__external
    description: One row per user and candidate in the top k of the input baseline.

  - name: eval_mutuals__hidden
    description: One row per user and hidden friend whom the product would be allowed to recommend to them.

  - name: eval_mutuals__outcomes
    description: One row per score and user with a hidden friendship, with how many came back, and how high in the list.

  - name: eval_mutuals__split
    description: One row per entry, with its side of the split.

  - name: eval_mutuals__training
    description: One row per entry that the recommender may see.

  - name: eval_mutuals__trial
    description: One row, with a fingerprint of everything but the score that decides an outcome.
