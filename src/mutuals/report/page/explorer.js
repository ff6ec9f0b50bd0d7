// Shows the user whom the URL's fragment names, so that Back, reloading and copied links work.

const FILL_LABELS = { follows_you: "Follows this person", popular: "Popular" };

function createListRow({ user, score, mutualFriendCount, mutualFriends, fillReason }, index, friends) {
  const preview = mutualFriends.slice(0, config.previewSize).map((friend) => {
    const { candidateIndexes, key } = friends.get(friend);
    return tagPaths(createUserLink(friend, { tabIndex: -1 }), candidateIndexes, key);
  });
  const omittedCount = mutualFriendCount - preview.length;
  const omittedText = !omittedCount ? "" : preview.length ? ` and ${formatNumber(omittedCount)} more` : formatNumber(omittedCount);
  const fillText = fillReason ? `${FILL_LABELS[fillReason] ?? fillReason}; fills the list. ` : "";
  return tagPaths(createElement("tr", {},
    createElement("td", { className: "rank" }, index + 1),
    createElement("th", {}, createUserLink(user)),
    createElement("td", { className: "number" }, fillReason ? "–" : formatNumber(score)),
    createElement("td", { className: "preview" }, fillText, ...preview.flatMap((link) => [", ", link]).slice(1), omittedText),
  ), [index]);
}

// The line below the heading, and the contents of the message about a missing list.
function describeUser(user) {
  if (!user.isEmbedded) return ["", createAbsenceMessage(user.id)];
  const { friendCount, recommendationCount, candidateIndexes, cause } = user;
  if (friendCount === null) {
    return ["Hides their friends", ["Their recommendations are left out, because they would reveal who those friends are."]];
  }
  const degree = config.isFollowGraph ? `Follows ${formatNumber(friendCount)}` : formatCount(friendCount, "friend");
  const truncation = recommendationCount > candidateIndexes.length ? `, of which these are the first ${candidateIndexes.length}` : "";
  const message = cause ? [`No candidate${recommendationCount ? " has enough mutual friends" : ""}. ${config.causes[cause]}`] : [];
  return [`${degree} · ${formatCount(recommendationCount, "recommendation")}${truncation}`, message];
}

function renderUser(user) {
  const [summary, message] = describeUser(user);
  const candidates = user.isEmbedded ? getCandidates(user) : [];
  const friends = groupByFriend(candidates);
  document.title = `${user.name || user.id} · People you may know`;
  getById("viewer").replaceChildren("Recommended to ", ...createLabel(user));
  getById("viewer-summary").textContent = summary;
  getById("empty-message").replaceChildren(...message);
  getById("empty-message").hidden = !message.length;
  getById("results").hidden = !candidates.length;
  getById("candidates").replaceChildren(...candidates.map((candidate, index) => createListRow(candidate, index, friends)));
  renderDiagram(user, candidates, friends);
}

function renderLocation() {
  const id = new URLSearchParams(location.hash.slice(1)).get("user") || (config.initialId ?? getTypicalUser()?.id);
  if (id !== undefined) renderUser(usersById.get(id) ?? { id });
}

function handleNavigation() {
  clearSearch();
  renderLocation();
  getById("viewer").focus({ preventScroll: true });
  getById("viewer").scrollIntoView({ block: getById("viewer").getBoundingClientRect().top < 0 ? "start" : "nearest" });
}

history.scrollRestoration = "manual";
addEventListener("hashchange", handleNavigation);
document.addEventListener("click", (event) => {
  // A link to the current fragment fires no hashchange.
  if (event.target.closest("a")?.href === location.href) setTimeout(handleNavigation);
});
// A row is one Tab stop, and the arrow keys move between its links.
getById("candidates").addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const links = [...event.target.closest("tr").querySelectorAll("a")];
  if (step && !event.altKey && !event.metaKey) links[links.indexOf(event.target) + step]?.focus();
});
renderLocation();
