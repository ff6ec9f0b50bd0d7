"""The page's explanations of scores, rules and empty lists."""

from collections.abc import Mapping
from typing import Any

SCORES = {
    "mutual_count": "The number of mutual friends.",
    "adamic_adar": "A sum over mutual friends, in which one with n friends adds 1 / ln n.",
    "resource_allocation": "A sum over mutual friends, in which one with n friends adds 1 / n.",
    "jaccard": "The mutual friends as a share of everyone who is a friend of either person.",
    "cosine": "The number of mutual friends, divided by the geometric mean of the two friend counts.",
    "triangle_weighted": (
        "A sum over mutual friends that favours those in tight groups with both people, and discounts hubs."
    ),
    "learned": (
        "A small neural network re-ranks a shortlist of candidates. Its score only orders one person's list: "
        "it is not a probability, and is not comparable between people."
    ),
    "most_popular": "For comparison: the people with most friends, offered to everyone.",
    "baseline": "For comparison: another system's recommendations, read from a file.",
}
RULES = {
    "either": "Two people are friends if either names the other.",
    "both": "Two people are friends if each names the other.",
    "listed": "A person's friends are those whom they name.",
    "listed_by": "A person's friends are those who name them.",
    "follows": "A mutual friend is someone whom the person follows, and who follows the candidate.",
}


def describe_causes(summary: Mapping[str, Any]) -> dict[str, str]:
    """A sentence for each `cause` of queries/coverage.sql.

    `no_eligible_candidate` lists its alternatives, since choosing one for a user would reveal a block or a flag.
    """
    minimum = summary["min_mutual_friends"]
    if summary["friendship_rule"] == "follows":
        no_friends, few_friends = "follow nobody", f"follow fewer than {minimum:,} people"
        alternatives = ["two follows away is already followed"]
    else:
        no_friends, few_friends = "have no friend", f"have fewer than {minimum:,} friends"
        alternatives = ["who shares a friend is already connected to them"]
    if minimum > 1:
        alternatives.append(f"has fewer than {minimum:,} mutual friends")
    if any(summary.get(column) for column in ("users_input", "exclusions_input", "rule_inputs")):
        alternatives.append("is excluded by a privacy rule (this page does not say which applies)")
    return {
        "no_friends": f"They {no_friends} in the results.",
        "too_few_friends": f"They {few_friends}, and a candidate needs that many mutual friends.",
        "no_eligible_candidate": f"Anyone {' or '.join(alternatives)}.",
        "hides_friends": "They hide their friends, so the cause is not shown.",
    }
