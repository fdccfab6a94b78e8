// @ts-check
"use strict";

const form = document.querySelector("form");
const search = form?.querySelector("input");
const counter = form?.querySelector("output");
const marks = new Map(
  [...document.querySelectorAll(".lane a")].map((mark) => [mark.getAttribute("href"), mark]),
);
const rows = [...document.querySelectorAll("details")].map((element) => ({
  element,
  mark: marks.get(`#${element.id}`),
  isCall: element.classList.contains("call"),
  text: [...element.querySelectorAll("summary, dd, .story p")]
    .map((part) => part.textContent)
    .join("\n")
    .toLowerCase(),
}));

/**
 * Shows the rows that pass the form, and the one that the address links to.
 * @returns {void}
 */
function filter() {
  if (!form || !search || !counter) return;
  const classes = [...new FormData(form).values()].map(String);
  const wanted = search.value.trim().toLowerCase();
  let calls = 0;
  let matches = 0;
  for (const { element, mark, isCall, text } of rows) {
    const passes = text.includes(wanted) && classes.every((name) => element.classList.contains(name));
    element.hidden = !passes && `#${element.id}` !== location.hash;
    mark?.classList.toggle("faded", element.hidden);
    calls += Number(isCall);
    matches += Number(isCall && passes);
  }
  if (matches === calls) counter.value = "";
  else counter.value = matches ? `${matches} of ${calls} calls` : "Nothing matches.";
}

/**
 * Opens the row that the address links to.
 * @returns {void}
 */
function follow() {
  filter();
  const row = rows.find(({ element }) => `#${element.id}` === location.hash)?.element;
  if (!row) return;
  row.open = true;
  row.querySelector("summary")?.focus({ preventScroll: true });
  row.scrollIntoView();
}

if (form) {
  form.hidden = false;
  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  // The fields are cleared only after this event.
  form.addEventListener("reset", () => setTimeout(filter));
}
addEventListener("hashchange", follow);
follow();
