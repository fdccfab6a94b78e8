// @ts-check
"use strict";

/** How many values of one filter are shown before the rest is folded away. */
const MAX_CHIPS = 8;

const form = document.querySelector("form");
const search = form?.querySelector("input");
const counter = form?.querySelector("output");
const unsearched = document.getElementById("unsearched");
const absent = document.getElementById("absent");

/** @type {(query: string, within?: ParentNode) => HTMLElement[]} */
const all = (query, within = document) => [...within.querySelectorAll(query)].filter((it) => it instanceof HTMLElement);

const marks = new Map(all(".lane a").map((mark) => [mark.getAttribute("href"), mark]));
const rows = all("main details");

/**
 * The text of each row in lower case. It is read at the first search, which keeps a link quick.
 * @type {Map<HTMLElement, string>}
 */
const texts = new Map();

/**
 * @param {HTMLElement} row
 * @returns {string}
 */
function textOf(row) {
  const text = texts.get(row) ?? all("summary, dd, .story li div", row).map((part) => part.textContent).join("\n").toLowerCase();
  texts.set(row, text);
  return text;
}

/**
 * Shows the rows that pass the form, and `linked` too. Hides what is left with no row.
 * @param {HTMLElement} [linked]
 * @returns {void}
 */
function filter(linked) {
  if (!form || !search || !counter || !unsearched) return;
  const classes = [...new FormData(form).values()].map(String);
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  let calls = 0;
  let matches = 0;
  let cut = 0;
  for (const row of rows) {
    const isChosen = classes.every((name) => row.classList.contains(name));
    const passes = isChosen && words.every((word) => textOf(row).includes(word));
    row.hidden = !passes && row !== linked;
    marks.get(`#${row.id}`)?.classList.toggle("faded", row.hidden);
    if (!row.classList.contains("call")) continue;
    calls += 1;
    if (passes) matches += 1;
    if (isChosen && !passes && row.classList.contains("cut")) cut += 1;
  }
  hideEmptyParts();
  if (matches === calls) counter.value = "";
  else counter.value = matches ? `${matches} of ${calls} calls` : "Nothing matches.";
  unsearched.textContent = cut ? `${cut} more could match: the trail has only a part of their input.` : "";
}

/** @returns {void} */
function hideEmptyParts() {
  for (const batch of all(".rows")) {
    const shown = all("details:not([hidden])", batch).length;
    batch.hidden = shown === 0;
    batch.style.setProperty("--rows", String(shown));
  }
  for (const lane of all(".lane")) {
    lane.hidden = !lane.querySelector("a:not(.faded)");
    const name = lane.previousElementSibling;
    if (name instanceof HTMLElement) name.hidden = lane.hidden;
  }
  for (const session of all("section")) {
    // A session with no rows at all is there to say that it was altered.
    session.hidden = Boolean(session.querySelector(".rows")) && !session.querySelector(".rows:not([hidden])");
  }
}

/**
 * Opens the row that the address links to, or says that there is none.
 * @returns {void}
 */
function follow() {
  const id = location.hash.slice(1);
  const target = document.getElementById(id);
  if (absent) absent.hidden = id === "" || target !== null;
  if (!target) {
    if (id !== "") absent?.scrollIntoView();
    return;
  }
  if (target.hidden) filter(target);
  if (target instanceof HTMLDetailsElement) {
    target.open = true;
    target.querySelector("summary")?.focus({ preventScroll: true });
  }
  target.scrollIntoView();
}

/**
 * Folds away all but the first values of a filter, behind a button.
 * @param {HTMLElement} group
 * @returns {void}
 */
function fold(group) {
  const surplus = all("label", group).slice(MAX_CHIPS);
  if (surplus.length < 2) return;
  const button = document.createElement("button");
  button.type = "button";
  button.textContent = `${surplus.length} more`;
  button.addEventListener("click", () => {
    for (const label of surplus) label.hidden = false;
    button.remove();
  });
  for (const label of surplus) label.hidden = true;
  group.append(button);
}

if (form) {
  all("[role=radiogroup] > div", form).forEach(fold);
  form.hidden = false;
  form.addEventListener("input", () => filter());
  form.addEventListener("submit", (event) => event.preventDefault());
  // The fields are cleared only after this event.
  form.addEventListener("reset", () => setTimeout(filter));
}
addEventListener("hashchange", follow);
// A click on the link that the address has already changes nothing, and so fires no event.
addEventListener("click", ({ target }) => {
  const link = target instanceof Element ? target.closest("a") : null;
  if (link && link.hash === location.hash) follow();
});
follow();
