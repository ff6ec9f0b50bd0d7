// Element constructors. Text from the data enters the page only as text nodes.

const formatNumber = (number) => number.toLocaleString("en", { maximumSignificantDigits: 15 });
const formatCount = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
const quoteShellWord = (text) => (/^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function createLabel({ id, name }) {
  return [createElement("bdi", {}, id), ...(name ? [" ", createElement("bdi", { className: "name" }, name)] : [])];
}

function createUserLink(user, properties = {}) {
  const absence = user.isEmbedded ? {} : { className: "absent", title: "Their list is not in this page" };
  const href = `#user=${encodeURIComponent(user.id)}`;
  return createElement("a", { href, ...absence, ...properties }, ...createLabel(user));
}

function createCommand(idOrName) {
  return createElement("code", { className: "command" }, `${config.command} --user=${quoteShellWord(idOrName)}`);
}

function createAbsenceMessage(idOrName) {
  const subject = createElement("b", {}, createElement("bdi", {}, idOrName));
  return config.isSample
    ? [subject, " is not in this page, which holds a sample. If they are in the results, this command adds them:", createCommand(idOrName)]
    : [subject, " is not in this page, which holds everyone in the results."];
}
