models:
  - name: recommend
    config: &public  # Installed as a package, we build into a schema of our own.
      schema: "{{ (none if project_name == 'mutuals' else 'mutuals') | as_native }}"
    description: recommend(user) gives one row per recommendation for the user, best first.

  - name: mutual_friends
    config: *public
    description: mutual_friends(a, b) gives one row per mutual friend of any two users, in id order.

  - name: explain_pair
    config: *public
    description: explain_pair(a, b) gives one row on why b is or is not recommended to a. For staff, since it reveals blocks.

  - name: common_friends_of
    config: *public
    description: common_friends_of(user) gives the rows of common_friends in which the user is either of the pair.

  - name: recommend_for_friends
    config: *public
    description: recommend_for_friends([a, b]) gives the recommendations of someone who is not in the build and has those friends.
