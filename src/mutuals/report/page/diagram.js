// The diagram of a user, their mutual friends and their candidates, and the highlighting of paths in it and in the list.

const MAX_FRIEND_NODES = 12;

// Tags an element with the candidates on whose paths it lies and, if it belongs to one mutual friend, with that friend.
function tagPaths(element, candidateIndexes, friendKey) {
  element.dataset.paths = candidateIndexes.join(" ");
  if (friendKey !== undefined) element.dataset.friend = friendKey;
  return element;
}

function highlightPaths(element) {
  const candidateIndexes = element?.dataset.paths.split(" ") ?? [];
  const friendKey = element?.dataset.friend;
  getById("diagram").classList.toggle("focused", candidateIndexes.length > 0);
  for (const other of getById("results").querySelectorAll("[data-paths]")) {
    const isOnPath = other.dataset.paths.split(" ").some((index) => candidateIndexes.includes(index));
    other.classList.toggle("highlighted", isOnPath && (!friendKey || (other.dataset.friend ?? friendKey) === friendKey));
  }
}

// Maps each mutual friend to { user, key, candidateIndexes }, with every candidate that they lead to.
function groupByFriend(candidates) {
  const friends = new Map();
  candidates.forEach(({ mutualFriends }, index) => {
    for (const user of mutualFriends) {
      if (!friends.has(user)) friends.set(user, { user, key: friends.size, candidateIndexes: [] });
      friends.get(user).candidateIndexes.push(index);
    }
  });
  return friends;
}

// The friends who lead to most candidates, sorted by mean candidate index, and one aggregate node for the others.
function selectFriendNodes(candidates, friends) {
  const getMeanIndex = ({ candidateIndexes }) => candidateIndexes.reduce((sum, index) => sum + index) / candidateIndexes.length;
  const selected = [...friends.values()]
    .sort((a, b) => b.candidateIndexes.length - a.candidateIndexes.length)
    .slice(0, MAX_FRIEND_NODES)
    .sort((a, b) => getMeanIndex(a) - getMeanIndex(b));
  const countSelectedFriends = (index) => selected.filter((friend) => friend.candidateIndexes.includes(index)).length;
  const candidateIndexes = [...candidates.keys()]
    .filter((index) => candidates[index].mutualFriendCount > countSelectedFriends(index));
  return candidateIndexes.length ? [...selected, { user: null, key: "aggregate", candidateIndexes }] : selected;
}

// CSS lays the nodes out, so that a label can wrap. Each edge is then drawn between its measured `nodes`.
function positionEdges() {
  const getCenterY = (node) => node.offsetTop + node.offsetHeight / 2;
  for (const edge of getById("diagram").querySelectorAll("path")) {
    const [from, to] = edge.nodes;
    const [x1, y1, x2, y2] = [from.offsetLeft + from.offsetWidth, getCenterY(from), to.offsetLeft, getCenterY(to)];
    const controlX = (x1 + x2) / 2;
    edge.setAttribute("d", from.offsetParent ? `M${x1} ${y1}C${controlX} ${y1} ${controlX} ${y2} ${x2} ${y2}` : "");
  }
}

function renderDiagram(viewer, candidates, friends) {
  const createSvgElement = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const edges = createSvgElement("svg");
  const addEdge = (...nodes) => edges.appendChild(Object.assign(createSvgElement("path"), { nodes }));
  // The list has the same links, so the nodes are not Tab stops.
  function createNode(className, user) {
    const node = user ? createUserLink(user, { tabIndex: -1 }) : createElement("span", {}, friends.size ? "others" : "not named");
    node.classList.add("node", className);
    return node;
  }

  const viewerNode = createNode("viewer", viewer);
  const candidateNodes = candidates.map(({ user }, index) => tagPaths(createNode("candidate", user), [index]));
  const friendNodes = selectFriendNodes(candidates, friends).map(({ user, key, candidateIndexes }) => {
    const node = createNode("friend", user);
    const elements = [
      tagPaths(node, candidateIndexes, key),
      tagPaths(addEdge(viewerNode, node), candidateIndexes, key),
      ...candidateIndexes.map((index) => tagPaths(addEdge(node, candidateNodes[index]), [index], key)),
    ];
    for (const element of elements) element.classList.toggle("aggregate", !user);
    return node;
  });
  const columns = [[viewerNode], friendNodes, candidateNodes].map((nodes) => createElement("div", {}, ...nodes));
  getById("diagram").replaceChildren(edges, ...columns);
  positionEdges();
  highlightPaths(null);
}

new ResizeObserver(positionEdges).observe(getById("diagram"));
for (const type of ["pointerover", "focusin"]) {
  document.addEventListener(type, (event) => highlightPaths(event.target.closest?.("[data-paths]")));
}
