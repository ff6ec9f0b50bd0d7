// The search box. Typing only lists people: the user who is shown changes on a click or on Enter.

const MAX_SEARCH_RESULTS = 12;
const REPLACED_CHARACTER = new RegExp(Object.keys(config.replacements).map((character) => `[${character}]`).join("|"), "g");

// The words of `text` without case, accents or apostrophes, each between spaces. search.py has the same rule.
function normalizeWords(text) {
  const unaccented = text.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f]/g, "");
  return ` ${unaccented.replace(REPLACED_CHARACTER, (character) => config.replacements[character])} `.replace(/\s+/g, " ");
}

// `matches` has the user with this id, then those whom --user would find. `nearMatches` only contain the text.
function findUsers(query) {
  const normalized = normalizeWords(query);
  const words = normalized.split(" ").filter(Boolean);
  const hasLetter = /\p{L}/u.test(query);
  const [matches, nearMatches] = [[], []];
  for (const user of embeddedUsers) {
    const [id, name] = (user.searchKeys ??= [user.id, user.name ?? ""].map(normalizeWords));
    if (user.id === query) matches.unshift(user);
    else if (!words.length) continue;
    else if (hasLetter && (id === normalized || words.every((word) => name.includes(` ${word} `)))) matches.push(user);
    else if (words.every((word) => id.includes(word) || name.includes(word))) nearMatches.push(user);
  }
  return { matches, nearMatches };
}

function createResultList(heading, results) {
  if (!results.length) return [];
  const items = results.slice(0, MAX_SEARCH_RESULTS).map((user) => createElement("li", {}, createUserLink(user)));
  const truncation = results.length > items.length ? ` (the first ${items.length} of ${formatNumber(results.length)})` : "";
  return [createElement("p", { className: "note" }, heading, truncation), createElement("ul", { ariaLabel: heading }, ...items)];
}

function renderSearchResults() {
  const query = getById("search").value.trim();
  if (!query) return getById("search-results").replaceChildren();
  const { matches, nearMatches } = findUsers(query);
  const isExactId = matches[0]?.id === query;
  const warning = !matches.length ? createAbsenceMessage(query)
    : config.isSample && !isExactId ? ["This page holds a sample. This command adds everyone who matches:", createCommand(query)]
    : null;
  getById("search-results").replaceChildren(
    ...createResultList("Matches", matches),
    ...(warning ? [createElement("p", {}, ...warning)] : []),
    ...createResultList("Near matches", nearMatches),
  );
  return isExactId || matches.length === 1;
}

function clearSearch() {
  getById("search").value = "";
  renderSearchResults();
}

getById("search").addEventListener("input", renderSearchResults);
getById("search-form").addEventListener("submit", (event) => {
  event.preventDefault();
  const isUnambiguous = renderSearchResults();
  const firstMatch = getById("search-results").querySelector("[aria-label=Matches] a");
  if (isUnambiguous) firstMatch.click();
  else firstMatch?.focus();
});
renderSearchResults(); // text may have been typed while the users were decoded
