"use strict";

// Each section's filters hide its items, and the groups that are left empty.
for (const filters of document.querySelectorAll(".filters")) {
  const section = filters.closest("section");
  const items = [...section.querySelectorAll("[data-item]")];
  const selects = [...filters.querySelectorAll("select")];
  const search = filters.querySelector("input");
  const texts = new Map();

  const textOf = (item) => {
    if (!texts.has(item)) {
      const heading = item.closest(".cause")?.firstElementChild;
      texts.set(item, `${heading?.textContent ?? ""} ${item.textContent}`.toLowerCase());
    }
    return texts.get(item);
  };

  const apply = () => {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const chosen = selects.filter((select) => select.value);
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
    filters.querySelector("output").value = filtering ? `${shown} of ${items.length}` : "";
  };

  filters.addEventListener("input", apply);
  // A browser restores the fields after a reload.
  addEventListener("pageshow", apply);
  filters.hidden = false;
}

// The clipboard is closed to pages that come over plain HTTP from another machine.
document.body.classList.toggle("can-copy", Boolean(navigator.clipboard));
document.addEventListener("click", async ({ target }) => {
  if (!target.matches(".command button")) return;
  await navigator.clipboard.writeText(target.previousElementSibling.textContent);
  target.textContent = "Copied";
  setTimeout(() => { target.textContent = "Copy"; }, 1500);
});
