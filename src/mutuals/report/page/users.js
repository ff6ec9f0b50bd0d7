// Decodes the rows of queries/users.sql, and derives each user's candidates from them.

const getById = (id) => document.getElementById(id);
const config = JSON.parse(getById("config").textContent);

async function decodeUsers(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index));
  const columns = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  const entries = Object.entries(columns);
  return columns.id.map((_, index) => Object.fromEntries(entries.map(([name, values]) => [name, values[index]])));
}

const users = await decodeUsers(getById("payload").textContent);
const usersById = new Map(users.map((user) => [user.id, user]));
const embeddedUsers = users.filter((user) => user.isEmbedded);

// A set in id order.
function getFriends(user) {
  let index = 0;
  return (user.friends ??= new Set(user.friendDeltas.map((delta) => users[(index += delta)])));
}

function getCandidates(viewer) {
  const firstFillIndex = viewer.candidateIndexes.length - viewer.fillReasons.length;
  return viewer.candidateIndexes.map((userIndex, index) => {
    const user = users[userIndex];
    const isMutual = (friend) => (config.isFollowGraph ? getFriends(friend).has(user) : getFriends(user).has(friend));
    return {
      user,
      score: Number(viewer.scores[index]),
      mutualFriendCount: viewer.mutualFriendCounts[index],
      mutualFriends: [...getFriends(viewer)].filter(isMutual),
      fillReason: viewer.fillReasons[index - firstFillIndex],
    };
  });
}

// The user of median degree among those with long lists and several mutual friends.
function getTypicalUser() {
  const maxListLength = embeddedUsers.reduce((length, user) => Math.max(length, user.candidateIndexes.length), 0);
  const withLongLists = embeddedUsers.filter((user) => user.candidateIndexes.length >= 0.75 * maxListLength);
  const withMutualFriends = withLongLists.filter((user) => user.mutualFriendCounts?.[0] >= 3);
  const eligible = withMutualFriends.length ? withMutualFriends : withLongLists;
  return eligible.sort((a, b) => a.friendCount - b.friendCount)[eligible.length >> 1];
}
