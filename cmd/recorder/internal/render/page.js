"use strict";

// changeAddress returns the page's address with some of its parameters set, or removed if empty.
function changeAddress(fields) {
  const query = new URLSearchParams(location.search);
  for (const { name, value } of fields) {
    if (value) query.set(name, value);
    else query.delete(name);
  }
  return location.pathname + (query.size ? `?${query}` : "");
}

const texts = new Map();

// textOf is what a filter searches: what an item and its cause say, and other spellings of their API.
function textOf(item) {
  if (!texts.has(item)) {
    const parts = [item, item.closest(".cause")?.firstElementChild];
    texts.set(item, parts.flatMap((part) => [part?.textContent, part?.dataset.words]).join(" ").toLowerCase());
  }
  return texts.get(item);
}

const fieldsOf = (section) => [...section.querySelectorAll(".filters [name]")];

// filter hides the items of a section that its fields rule out, and the groups that are left empty.
function filter(section) {
  const items = [...section.querySelectorAll("[data-item]")];
  const words = section.querySelector(".filters input").value.toLowerCase().split(/\s+/).filter(Boolean);
  const chosen = fieldsOf(section).filter((field) => field.matches("select") && field.value);
  const filtering = words.length + chosen.length > 0;
  for (const item of items) {
    item.hidden = !(chosen.every((select) => item.dataset[select.name] === select.value) &&
      words.every((word) => textOf(item).includes(word)));
  }
  for (const group of section.querySelectorAll("[data-group]")) {
    group.hidden = !group.querySelector("[data-item]:not([hidden])");
    if (group.matches("details")) group.open = filtering;
  }
  const shown = items.filter((item) => !item.hidden).length;
  section.querySelector("output").value = filtering ? `${shown} of ${items.length}` : "";
  section.querySelector(".unmatched").hidden = shown > 0;
}

function fillFromAddress(field) {
  const value = new URLSearchParams(location.search).get(field.name) ?? "";
  // A link may name an owner who has no finding any more, and must not show everyone else's.
  if (field.options && ![...field.options].some((option) => option.value === value)) field.add(new Option(value, value));
  field.value = value;
}

// reveal shows what the address points at, even if it is folded away or filtered out.
function reveal() {
  const item = document.querySelector(":target");
  const section = item?.closest("section");
  if (!section) return;
  if (item.closest("[hidden]")) {
    for (const field of fieldsOf(section)) field.value = "";
    filter(section);
    history.replaceState(null, "", changeAddress(fieldsOf(section)) + location.hash);
  }
  for (let fold = item.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  item.scrollIntoView();
}

const filtered = [...document.querySelectorAll("section:has(.filters)")];

function showAddress() {
  for (const section of filtered) {
    const before = fieldsOf(section).map((field) => field.value);
    fieldsOf(section).forEach(fillFromAddress);
    if (fieldsOf(section).some((field, i) => field.value !== before[i])) filter(section);
  }
  reveal();
}

for (const section of filtered) {
  const filters = section.querySelector(".filters");
  for (const field of fieldsOf(section)) field.autocomplete = "off"; // the address restores them, and the browser must not
  filters.addEventListener("input", () => {
    filter(section);
    history.replaceState(null, "", `${changeAddress(fieldsOf(section))}#${section.id}`);
  });
  filters.hidden = false;
}
addEventListener("pageshow", showAddress);
addEventListener("hashchange", showAddress);
addEventListener("popstate", showAddress);

// The security policy lets no form be sent.
const targetForm = document.querySelector("#target");
if (targetForm) {
  targetForm.addEventListener("submit", (event) => {
    event.preventDefault();
    location.assign(changeAddress([targetForm.querySelector("select")]));
  });
  targetForm.hidden = false;
}

// A daemon's page ages from its loading, so that the two clocks need not agree.
const age = document.querySelector("#age");
const written = Number(age.dataset.written ?? Date.now());
const freshMinutes = age.dataset.written ? 60 : 2;

function showAge() {
  const minutes = Math.floor((Date.now() - written) / 60_000);
  const hours = Math.floor(minutes / 60);
  let text = `${minutes} minutes`;
  if (hours >= 2) text = `${hours} hours`;
  if (hours >= 48) text = `${Math.floor(hours / 24)} days`;
  age.querySelector("span").textContent = text;
  age.hidden = minutes < freshMinutes;
}
showAge();
setInterval(showAge, 30_000);
document.addEventListener("visibilitychange", showAge);
age.querySelector("button")?.addEventListener("click", () => location.reload());

// copy reports whether it could. If not, the command is left selected.
async function copy(code) {
  try {
    await navigator.clipboard.writeText(code.textContent);
    return true;
  } catch { // the clipboard is denied, or missing, as it is over plain HTTP from another machine
    getSelection().selectAllChildren(code);
    return document.execCommand("copy");
  }
}

for (const button of document.querySelectorAll(".command button")) {
  button.addEventListener("click", async () => {
    button.textContent = await copy(button.previousElementSibling) ? "Copied" : "Selected: copy it by hand";
    setTimeout(() => { button.textContent = "Copy"; }, 4000);
  });
  button.hidden = false;
}
