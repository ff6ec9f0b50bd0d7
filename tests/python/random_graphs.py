"""Seeded random inputs. Each packs many small, disjoint graphs, since a build costs the same for one as for fifty."""

import csv
import random
from collections import defaultdict
from itertools import combinations, permutations, product

from oracle import Graph

KINDS = ["block", "pending", "unfriended", "dismissed"]


def make_sparse(rng, people):
    density = rng.uniform(0.05, 0.5)
    return [pair for pair in permutations(people, 2) if rng.random() < density]


def make_star(rng, people):
    return [(people[0], leaf) for leaf in people[1:]]


def make_clique(rng, people):
    return list(combinations(people, 2))


def make_bipartite(rng, people):
    """Everyone on a side ties."""
    return list(product(people[:3], people[3:]))


def make_ring(rng, people):
    return list(zip(people, people[1:] + people[:1], strict=True))


def make_hubs(rng, people):
    return make_star(rng, people) + make_star(rng, people[1:]) + rng.sample(make_clique(rng, people), len(people) // 2)


def make_spellings(number):
    """Ids that sort, or collide, differently as numbers and as text."""
    return [str(number), f"00{number}", f"u{number}", f"U{number}", f"é{number}", f"-{number}", f"{number}{'0' * 20}"]


def generate_graph(seed, shape="lists", parts=36, rules=False):
    rng = random.Random(seed)
    ids = [text for number in range(1, parts * 3) for text in make_spellings(number)]
    rng.shuffle(ids)
    graph = Graph(shape=shape)
    layouts = [
        make_sparse,
        make_star,
        make_sparse,
        make_clique,
        make_hubs,
        make_bipartite,
        make_sparse,
        make_ring,
        make_hubs,
    ]
    for part in range(parts):
        people = [ids.pop() for _ in range(rng.randint(3, 18))]
        entries = layouts[part % len(layouts)](rng, people)
        returned = rng.choice([0, 0.5, 0.9, 1])
        entries += [(friend, user) for user, friend in entries if rng.random() < returned]
        entries += [entry for entry in entries if rng.random() < 0.1]
        entries += [(person, person) for person in people if rng.random() < 0.1]
        graph.entries += entries
        if shape == "lists":
            graph.friendless |= {*people, ids.pop()}
        if rules:
            add_rules(rng, graph, people)
    rng.shuffle(graph.entries)
    return graph


def add_rules(rng, graph, people):
    for flagged in (graph.inactive, graph.undiscoverable, graph.hiding):
        flagged |= {person for person in people if rng.random() < 0.1}
    graph.names |= {person: f"Name {person}" for person in people if rng.random() < 0.3}
    graph.exclusions += [(rng.choice(people), rng.choice(people), rng.choice(KINDS)) for _ in people]


def add_partitions(rng, graph):
    """Two tenants with minors and adults, and a few people in none."""
    people = [person for person in sorted(graph.people) if rng.random() < 0.95]
    graph.partitions = {person: (rng.choice(["acme"] * 4 + ["1"]), rng.random() < 0.2) for person in people}


def write_csv(path, header, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header.split(","), *rows])
    return path


def write_inputs(graph, directory):
    """Saves the graph as files, and returns the settings that name them."""
    if graph.shape == "pairs":
        settings = {"input": write_csv(directory / "friends.csv", "user_id,friend_id", graph.entries)}
    else:
        lists = defaultdict(list, {person: [] for person in sorted(graph.friendless)})
        for user, friend in graph.entries:
            lists[user].append(friend)
        settings = {"input": directory / "friends.txt"}
        settings["input"].write_text("".join(f"{user}\t{','.join(row)}\n" for user, row in lists.items()), "utf-8")
    if graph.exclusions:
        settings["exclusions"] = write_csv(directory / "exclusions.csv", "user_id,other_id,kind", graph.exclusions)
    if graph.user_row_ids:
        rows = [
            (id_, graph.names.get(id_), id_ not in graph.inactive, id_ not in graph.undiscoverable, id_ in graph.hiding)
            for id_ in sorted(graph.user_row_ids)
        ]
        header = "user_id,name,is_active,is_discoverable,hides_friends"
        if graph.partitions:
            header, settings["partition_column"] = f"{header},tenant_id,is_minor", "tenant_id,is_minor"
            rows = [(*row, *graph.partitions.get(row[0], ("acme", None))) for row in rows]
        settings["users"] = write_csv(directory / "users.csv", header, rows)
    return settings
