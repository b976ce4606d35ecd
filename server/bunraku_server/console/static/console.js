// Every page works without this. It keeps pages fresh, and saves a few clicks.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const main = document.querySelector("main");

async function fetchPage(address) {
  const reply = await fetch(address, { headers: { "X-Requested-With": "fetch" } });
  if (reply.status === 401) throw new Error("Your session has ended. Reload the page to sign in again.");
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  if (!reply.ok) throw new Error(page.querySelector(".message")?.textContent ?? `The server answered ${reply.status}.`);
  return page;
}

const reasonOf = error => error instanceof TypeError ? "The server cannot be reached." : error.message;

// Live updates: <main data-refresh=SECONDS> fetches the page again, and takes each [data-live] part that changed.

function hasSelectedText(part) {
  const selection = getSelection();
  return !selection.isCollapsed && selection.containsNode(part, true);
}

const FOCUSABLE = "a[href], button, input, summary, [tabindex]";
const labelOf = element => element.getAttribute("href") ?? element.getAttribute("aria-label") ?? element.textContent;

function replace(part, fresh) {
  const opened = all("details[open] > summary", part).map(labelOf);
  const focused = part.contains(document.activeElement) ? labelOf(document.activeElement) : null;
  const scrolled = all(".scroll", part).map(each => each.scrollLeft);
  const ticked = new Set(all("input:checked", part).map(box => `${box.name} ${box.value}`));
  part.replaceWith(fresh);
  for (const box of all("input[type=checkbox][name]", fresh)) {
    box.checked = ticked.has("all yes") || ticked.has(`${box.name} ${box.value}`);
  }
  for (const summary of all("summary", fresh)) summary.parentElement.open ||= opened.includes(labelOf(summary));
  all(".scroll", fresh).forEach((each, place) => each.scrollLeft = scrolled[place] ?? 0);
  if (focused !== null) all(FOCUSABLE, fresh).find(each => labelOf(each) === focused)?.focus({ preventScroll: true });
  showSelection();
}

async function refresh() {
  const warning = document.querySelector("[data-offline]");
  try {
    const page = await fetchPage(location.href);
    let isWhole = true;
    for (const part of all("[data-live]")) {
      const fresh = page.getElementById(part.id);
      if (!fresh || fresh.isEqualNode(part)) continue;
      if (hasSelectedText(part)) isWhole = false;
      else replace(part, fresh);
    }
    document.title = page.title;
    if (isWhole) main.dataset.refresh = page.querySelector("main").dataset.refresh ?? "";
    warning.hidden = true;
  } catch (error) {
    const text = `This page is out of date. ${reasonOf(error)}`;
    if (warning.textContent !== text) warning.textContent = text;
    warning.hidden = false;
  }
}

async function keepFresh() {
  while (main.dataset.refresh) {
    await new Promise(done => setTimeout(done, 1000 * main.dataset.refresh));
    if (document.hidden) await new Promise(done => document.addEventListener("visibilitychange", done, { once: true }));
    await refresh();
  }
}

// A part that takes a compile is fetched once the rest of its page shows.
async function load(part) {
  const status = part.querySelector("[data-loading]");
  const retry = part.querySelector("[data-load-link]");
  status.hidden = false;
  retry.hidden = true;
  try {
    part.replaceWith((await fetchPage(retry.href)).getElementById(part.id));
  } catch (error) {
    status.textContent = reasonOf(error);
    retry.hidden = false;
  }
}

// Selecting rows

function showSelection() {
  for (const form of all("form[data-selection]")) {
    const boxes = all("tbody input[type=checkbox]", form);
    const count = boxes.filter(box => box.checked).length;
    const whole = form.querySelector("[data-select-page]");
    if (!whole) continue;
    whole.hidden = false;
    whole.checked = count > 0 && count === boxes.length;
    whole.indeterminate = count > 0 && count < boxes.length;
    const isEvery = form.elements.all?.checked;
    form.querySelector("[data-selected]").textContent = isEvery || !count ? "" : `${count} selected`;
    for (const button of all(".toolbar button", form)) button.disabled = !count && !isEvery;
  }
}

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-select-page], [name=all]")) {
    for (const box of all("tbody input[type=checkbox]", target.form)) box.checked = target.checked;
  }
  if (target.form?.elements.all && !target.checked) target.form.elements.all.checked = false;
  showSelection();
});

// Forms

document.addEventListener("formdata", ({ target, formData }) => {
  if (target.method !== "get") return;
  // Without its empty fields, a URL is fit to share.
  const filled = [...formData].filter(([, value]) => value !== "");
  for (const name of new Set(formData.keys())) formData.delete(name);
  for (const [name, value] of filled) formData.append(name, value);
}, true);

document.addEventListener("submit", event => {
  const form = event.target;
  if (form.method === "post" && form.ariaBusy) event.preventDefault();  // A double click must not act twice.
  form.ariaBusy = "true";
  form.querySelector("[data-loading]")?.removeAttribute("hidden");
});

addEventListener("pageshow", () => {
  for (const form of all("form")) {
    form.ariaBusy = null;
    form.querySelector("[data-loading]")?.setAttribute("hidden", "");
  }
  showSelection();
});

document.addEventListener("keydown", event => {
  const { target } = event;
  if (event.key === "/" && !event.ctrlKey && !event.metaKey && !target.matches("input, textarea, select")) {
    event.preventDefault();
    document.querySelector("[data-jump]")?.focus();
  } else if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && target.matches("textarea")) {
    target.form.requestSubmit();
  }
});

for (const button of all("[data-theme-switch]")) {
  button.hidden = false;
  button.addEventListener("click", () => {
    const { dataset } = document.documentElement;
    const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    dataset.theme = isDark ? "light" : "dark";
    document.cookie = `theme=${dataset.theme}; path=/; max-age=31536000; secure; samesite=lax`;
  });
}

document.addEventListener("pointerover", ({ target }) => {
  if (target.matches("time")) target.title = new Date(target.dateTime).toLocaleString([], { timeZoneName: "short" });
});

all("[data-load]").forEach(load);
keepFresh();
