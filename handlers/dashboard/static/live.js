// Keeps a page up to date, and sends its buttons without leaving it. Pages work without it.

const main = document.querySelector("main");
const said = document.getElementById("said");
const connection = document.getElementById("connection");
const RETRY_MS = 5000;
const POLL_MS = 30000;

const parse = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

// Changes only what differs, so that focus, scroll, selection and typing stay as they are.
function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  morphChildren(old, fresh);
}

// An element with an id is only ever itself: a button never turns into another row's.
// It is read as an attribute, since a form's field named "id" hides the property.
const key = (node) => `${node.nodeName} ${node.getAttribute?.("id") ?? ""}`;

function morphChildren(old, fresh) {
  const spare = Map.groupBy(old.childNodes, key);
  const pairs = [...fresh.childNodes].map((node) => [spare.get(key(node))?.shift(), node]);
  for (const node of [...spare.values()].flat()) node.remove();
  let next = old.firstChild;
  for (const [kept, node] of pairs) {
    if (kept === next) next = next.nextSibling;
    else old.insertBefore(kept ?? node, next);
    if (kept) morph(kept, node);
  }
}

async function fetchAgain() {
  const response = await fetch(location.href);
  if ([401, 404].includes(response.status)) return lose();
  if (response.status >= 500) throw new Error(response.statusText);
  const fresh = (await parse(response)).querySelector("main");
  const focused = document.activeElement;
  morph(main, fresh);
  if (document.activeElement !== focused) {
    (focused.isConnected ? focused : main).focus({ preventScroll: true });
  }
}

// One at a time, with at most one more waiting.
let latest = Promise.resolve();
let waiting = false;
function refresh() {
  if (waiting) return;
  waiting = true;
  latest = latest.then(() => {
    waiting = false;
    return fetchAgain().then(() => show("live"), () => show("offline"));
  });
}

function show(state) {
  if (connection && connection.className !== state) connection.className = connection.textContent = state;
}

function lose() {
  main.replaceChildren();
  location.reload();
}

// A hidden tab lets go of its stream: a browser has only six connections to a server.
let source;
function listen() {
  source?.close();
  if (document.hidden) return;
  source = new EventSource(main.dataset.live);
  source.onmessage = ({ data }) => (data === "lost" ? lose() : refresh());
  source.onerror = () => {
    show("offline");
    if (source.readyState !== EventSource.CLOSED) return;
    refresh();
    setTimeout(listen, RETRY_MS);
  };
}

async function send(form) {
  const response = await fetch(form.action, { method: "POST", body: new URLSearchParams(new FormData(form)) });
  const answer = (await parse(response)).getElementById("answer");
  said.replaceChildren(answer ?? `Dibs answered ${response.status}. Its log has the error.`);
  if (response.ok) form.reset();
  refresh();
}

const sending = new WeakSet();
document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!("command" in form.dataset)) return;
  event.preventDefault();
  if (sending.has(form) || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  sending.add(form);
  said.replaceChildren("Working…");
  await send(form).catch(() => said.replaceChildren("Dibs did not answer. Look before you try again."));
  sending.delete(form);
});

document.getElementById("dismiss").addEventListener("click", () => said.replaceChildren());
document.addEventListener("keydown", ({ key }) => key === "Escape" && said.replaceChildren());

if (main.dataset.live) {
  document.addEventListener("visibilitychange", listen);
  listen();
} else if ("polled" in main.dataset) {
  setInterval(() => document.hidden || refresh(), POLL_MS);
}
