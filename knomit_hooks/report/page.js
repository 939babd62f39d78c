// The address after # says what is shown: /, /facts?FILTERS or /fact/PATH.
// All that comes from the data goes in as text, but for a fact's body, which is safe HTML.
"use strict";

const PAGE_SIZE = 50;
const FACTS_AT_A_TIME = 500;
const RESULTS = { holds: "Holds", fails: "Fails", doubt: "Not checked" };

const byId = (id) => document.getElementById(id);
const { facts, states, folders, hasHistory } = JSON.parse(byId("data").textContent);
const byPath = new Map(facts.map((fact) => [fact.path, fact]));
const inFolder = new Map(folders.map(([name, numbers]) => [name, new Set(numbers)]));
const searchBox = byId("search").elements.q;
const selects = [...byId("filters").elements];
const siteTitle = document.title;

let matches = [];
let listedFor = null;
let lastOpened = null;

// Building elements

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

const styled = (tag, className, ...children) => make(tag, { className }, children);
const plain = (tag, ...children) => make(tag, {}, children);
const heading = (...words) => make("h1", { tabIndex: -1 }, words);
const badge = (state) => styled("span", `badge ${state}`, states[state].label);
const dotted = (...parts) => parts.filter(Boolean).join(" · ");
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const dates = new Intl.DateTimeFormat("en", { dateStyle: "medium" });
const day = (seconds) => (seconds > 0 && seconds < 1e11 ? dates.format(seconds * 1000) : "");

/** Show what stands between backticks as code. */
function withCode(words) {
  return words.split(/`([^`]+)`/).map((part, n) => (n % 2 ? plain("code", part) : part));
}

function linkTo(fact) {
  const href = `#/fact/${fact.path.split("/").map(encodeURIComponent).join("/")}`;
  return make("a", { href }, withCode(fact.title));
}

function section(title, tag, className, children) {
  if (!children?.length) return null;
  return plain("section", plain("h2", title), styled(tag, `card ${className}`, children));
}

// The list

const unaccented = (letters) => letters.normalize("NFKD").replace(/[\u0300-\u036f]/g, "");
const folded = (words) => words.replace(/[^\0-\x7f]+/g, unaccented).toLowerCase();
const ENTITIES = { "&lt;": "<", "&gt;": ">", "&quot;": '"', "&amp;": "&" };

function wordsOf(fact) {
  if (!fact.words) {
    const body = (fact.body ?? "").replace(/<[^>]*>/g, "").replace(/&\w+;/g, (e) => ENTITIES[e]);
    const checks = fact.checks?.map((one) => one.check);
    const parts = [body, fact.type, fact.path, fact.about, fact.areas, fact.authors, checks];
    fact.titleWords = folded(fact.title);
    fact.words = `${fact.titleWords} ${folded(parts.join(" "))}`;
  }
  return fact.words;
}

/** Gather each fact's words ahead of the first search, a few at a time between frames. */
function prepareSearch(start) {
  if (start >= facts.length) return;
  setTimeout(() => {
    facts.slice(start, start + FACTS_AT_A_TIME).forEach(wordsOf);
    prepareSearch(start + FACTS_AT_A_TIME);
  });
}

/** List the facts that pass, with those first whose title has every word. */
function matching(query) {
  const terms = folded(query.get("q") ?? "").split(/\s+/).filter(Boolean);
  const tests = {
    area: (value) => (fact) => fact.areas?.includes(value),
    topic: (value) => (fact) => fact.topic === value,
    author: (value) => (fact) => fact.authors?.includes(value),
    state: (value) => (fact) => fact.states.includes(value),
    folder: (value) => (_, number) => inFolder.get(value)?.has(number),
    q: () => (fact) => terms.every((term) => wordsOf(fact).includes(term)),
  };
  const wanted = Object.keys(tests).filter((name) => query.get(name));
  const passes = wanted.map((name) => tests[name](query.get(name)));
  const found = facts.filter((fact, number) => passes.every((test) => test(fact, number)));
  const byTitle = (fact) => terms.every((term) => fact.titleWords.includes(term));
  return [...found.filter(byTitle), ...found.filter((fact) => !byTitle(fact))];
}

function row(fact) {
  const kind = fact.type === "rule" && fact.type;
  const about = dotted(kind, fact.topic, fact.areas?.join(", "), fact.authors?.[0], day(fact.saved));
  const words = plain("div", linkTo(fact), styled("p", "evidence", about));
  return plain("li", words, styled("div", "badges", fact.states.map(badge)));
}

function showMore() {
  const list = byId("results");
  const rows = matches.slice(list.children.length, list.children.length + PAGE_SIZE).map(row);
  list.append(...rows);
  byId("more").hidden = list.children.length === matches.length;
  return rows;
}

function showList(query) {
  for (const select of selects) select.value = query.get(select.name) ?? "";
  // Coming back from a fact finds the list as it was left.
  if (listedFor === String(query)) return;
  listedFor = String(query);
  matches = matching(query);
  const count = listedFor ? `${matches.length.toLocaleString("en")} of ` : "";
  const folder = query.get("folder");
  const where = folder ? `, about ${folder === "." ? "the top level" : `${folder}/`}` : "";
  byId("found").textContent = count + counted(facts.length, "fact") + where;
  byId("clear").hidden = !listedFor;
  byId("results").replaceChildren();
  showMore();
}

// One fact

function verdict(fact, state) {
  const why = fact.why?.[state];
  const meaning = plain("p", badge(state), " ", states[state].meaning);
  return styled("div", `card padded verdict ${state}`, meaning, why && plain("p", withCode(why)));
}

function command([purpose, line]) {
  const button = make("button", { type: "button", ariaLabel: `Copy ${line}` }, "Copy");
  return styled("div", "command", plain("p", purpose), plain("div", plain("code", line), button));
}

function check({ result, check, detail, places, more }) {
  return plain(
    "li",
    styled("p", "check", styled("span", `badge ${result}`, RESULTS[result]), " ", withCode(check)),
    detail && styled("p", "evidence", withCode(detail)),
    places.length && styled("pre", "places", places.map(([place, line]) => `${place}  ${line}\n`)),
    more && styled("p", "evidence", `and ${counted(more, "more place")}`),
  );
}

function drift({ file, what, commit, diff, more }) {
  const lines = diff.map((line) => plain({ "+": "ins", "-": "del" }[line[0]] ?? "span", line || " "));
  return plain(
    "li",
    plain("p", plain("code", file), ` ${what}`, commit && [" in ", plain("code", commit)]),
    lines.length && styled("pre", "diff", lines),
    more && styled("p", "evidence", `and ${counted(more, "more line")}`),
  );
}

function versions(fact) {
  if (!fact.history) {
    const lack = hasHistory ? "Not committed yet." : "To see its history, ask your agent with /knomit-why.";
    return [plain("li", fact.saved && `Saved ${day(fact.saved)}. `, lack)];
  }
  const rows = fact.history.map(([id, time, author, subject]) =>
    plain("li", id ? subject : "Not committed yet", styled("p", "evidence", dotted(author, day(time), id))),
  );
  return [rows, fact.earlier && plain("li", `and ${counted(fact.earlier, "earlier version")}`)];
}

function details(fact) {
  const filter = (name) => (value) =>
    value && make("a", { href: `#/facts?${new URLSearchParams({ [name]: value })}` }, value);
  const cited = (name) => (byPath.has(name) ? linkTo(byPath.get(name)) : plain("code", name));
  const fields = {
    Type: fact.type,
    Topic: filter("topic")(fact.topic),
    Area: fact.areas?.map(filter("area")),
    Author: fact.authors?.map(filter("author")),
    Confidence: fact.confidence,
    About: fact.about?.map(cited),
  };
  const given = Object.entries(fields).filter(([, value]) => value);
  return given.map(([name, value]) => [plain("dt", name), plain("dd", value)]);
}

function factPage(path) {
  const fact = byPath.get(path);
  const back = make("a", { href: listedFor ? `#/facts?${listedFor}` : "#/facts" }, "← Facts");
  if (!fact) {
    const why = "It may have been retracted or moved, or saved after this page was made.";
    return [back, heading("There is no such fact"), plain("p", plain("code", path)), plain("p", why)];
  }
  const body = make("div", { className: "card padded body", innerHTML: fact.body });
  const story = plain(
    "div",
    fact.body && plain("section", plain("h2", "What it says"), body),
    section("What changed in the code", "ul", "rows", fact.drifts?.map(drift)),
    section("Checks", "ul", "rows", fact.checks?.map(check)),
    section("History", "ol", "rows", versions(fact)),
  );
  const side = plain(
    "div",
    section("What to do next", "div", "padded", fact.next.map(command)),
    section("Details", "dl", "padded", details(fact)),
  );
  const name = styled("p", "quiet", plain("code", path));
  const verdicts = fact.states.map((state) => verdict(fact, state));
  const columns = styled("div", "columns", story, side);
  return [back, heading(withCode(fact.title)), name, ...verdicts, columns];
}

// Moving about

function currentQuery() {
  return new URLSearchParams(/^#\/facts\?(.*)/s.exec(location.hash)?.[1]);
}

function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

/** Show the view that the address names, and return it. */
function show() {
  const [, name = "overview", path] = /^#\/(facts|fact)\b\/?(.*)/s.exec(location.hash) ?? [];
  const query = currentQuery();
  if (name === "fact") byId("fact").replaceChildren(...factPage(decoded(path)));
  if (name === "facts") showList(query);
  if (searchBox.value !== (query.get("q") ?? "")) searchBox.value = query.get("q") ?? "";
  for (const id of ["overview", "facts", "fact"]) byId(id).hidden = id !== name;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.dataset.view === name ? "page" : null;
  }
  const view = byId(name);
  document.title = dotted(name !== "overview" && view.querySelector("h1").textContent, siteTitle);
  return view;
}

/** Filter the list. That is one step for the back button, however often it is done. */
function refine({ name, value }) {
  const query = currentQuery();
  if (value) query.set(name, value);
  else query.delete(name);
  history[byId("facts").hidden ? "pushState" : "replaceState"](null, "", `#/facts?${query}`);
  show();
}

async function copy(button) {
  const code = button.previousElementSibling;
  let outcome = "Copied";
  try {
    await navigator.clipboard.writeText(code.textContent);
  } catch {
    getSelection().selectAllChildren(code);
    outcome = "Selected";
  }
  button.textContent = byId("said").textContent = outcome;
  setTimeout(() => {
    button.textContent = "Copy";
    byId("said").textContent = "";
  }, 2000);
}

addEventListener("hashchange", () => {
  const wasOnFact = !byId("fact").hidden;
  const view = show();
  if (wasOnFact && view.contains(lastOpened)) return lastOpened.focus();
  view.querySelector("h1").focus({ preventScroll: true });
  scrollTo(0, 0);
});
addEventListener("input", (event) => refine(event.target));
addEventListener("submit", (event) => {
  event.preventDefault();
  refine(searchBox);
  byId("results").querySelector("a")?.focus();
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target === searchBox) return;
  event.preventDefault();
  searchBox.focus();
});
addEventListener("click", (event) => {
  const { target } = event;
  if (target.matches(".skip")) {
    event.preventDefault();
    byId("main").focus();
  } else if (target.matches(".command button")) {
    copy(target);
  } else if (target.id === "more") {
    showMore()[0].querySelector("a").focus();
  } else if (byId("fact").hidden) {
    lastOpened = target.closest("a");
  }
});

history.scrollRestoration = "manual";
const PROSE = ".rows a, .note, .evidence:not(:has(code))";
for (const words of byId("overview").querySelectorAll(PROSE)) {
  words.replaceChildren(...withCode(words.textContent));
}
show();
prepareSearch(0);
