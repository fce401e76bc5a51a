// Saves each form that has data-save, in the order of the changes, and keeps the page up to date.
// The page is not left while that would lose anything.

import { boxes, Field, setText } from "./field.js";
import { freshPage, post, tryNow } from "./server.js";

const POLL_MS = 4000;
const TYPE_AHEAD_MS = 700;
const LOADING_MS = 5000;
const banner = document.getElementById("alert");
const fields = new Map(
  [...document.querySelectorAll("[data-save]")].map((form) => [form, new Field(form, save)]),
);
const liveSource = new Map(
  [...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.outerHTML]),
);
let queue = Promise.resolve();
let waiting = 0;
let changes = 0;
let delay = ""; // why the server has not taken the first change in the queue
let heldBack = false;
let leaving = false;
let staying;

// Keys typed ahead for the next page are ignored here, even if unsaved work keeps this page open.
export const ignores = (key) => leaving && !(heldBack && "<>".includes(key));

export const fieldOf = (element) => fields.get(element.form);
const unsettled = () => [...fields.values()].filter((field) => field.unsettled);
const send = (address, entries) => post(address, entries, (why) => ((delay = why), show()));

function show() {
  for (const field of fields.values()) field.show();
  heldBack &&= unsettled().length > 0;
  const troubled = unsettled().filter((field) => heldBack || field.state !== "unsaved");
  const names = troubled.map((field) => field.form.getAttribute("aria-label")).join(", ");
  const words = [
    delay && `Not saved yet. ${delay} Keep this tab open: it will save by itself.`,
    names && `Not saved: ${names}.`,
    heldBack && "Settle that before you go on.",
  ];
  setText(banner.firstElementChild, words.filter(Boolean).join(" "));
  banner.hidden = !delay && !names;
  banner.querySelector("button").hidden = !delay;
  document.body.ariaBusy = waiting > 0;
}

function showLive(page) {
  for (const [id, source] of liveSource) {
    const now = page.getElementById(id);
    if (!now || now.outerHTML === source) continue;
    liveSource.set(id, now.outerHTML);
    document.getElementById(id).replaceWith(now.cloneNode(true));
  }
  document.dispatchEvent(new Event("refreshed"));
}

// Shows what has changed on the server, unless a change of ours has overtaken the reply.
export async function refresh() {
  if (waiting || leaving) return;
  const before = changes;
  const page = await freshPage();
  if (!page || changes !== before) return;
  showLive(page);
  for (const field of fields.values()) if (field.form.elements.seen) field.compare(page);
  show();
}

function enqueue(field, task) {
  waiting += 1;
  changes += 1;
  field.sending += 1;
  show();
  queue = queue.then(task).catch(reportError).then(() => {
    waiting -= 1;
    field.sending -= 1;
    show();
    refresh();
  });
}

function entries({ items, points, text }, form) {
  const seen = form.elements.seen?.value ?? "";
  return [...items.map((id) => ["item", id]), ...Object.entries({ points, text, seen })];
}

// A form in conflict is still sent, since the server accepts a mark that equals the colleague's.
export function save(field) {
  if (field.alternativePoints !== null) return show();
  const { form, value, generation, rescored } = field;
  field.newest = value;
  enqueue(field, async () => {
    if (field.newest !== value || field.generation !== generation) return;
    const reply = await send(form.action, [...entries(value, form), ["text_only", !rescored]]);
    const page = reply.status === 409 && (await freshPage());
    if (field.generation !== generation) return;
    if (!reply.error) return field.accepted(value, reply.seen);
    field.refusal = reply.error;
    field.conflict = null;
    if (page) {
      showLive(page);
      field.compare(page, reply.error);
      field.mergeIfApart();
    }
  });
}

// Changes the rubric's list of items. `then` is given the server's reply, unless it refuses.
export function command(field, address, values, then = () => void leave(() => location.reload())) {
  enqueue(field, async () => {
    const reply = await send(address, values());
    field.refusal = reply.error ?? "";
    if (!reply.error) await then(reply);
  });
}

function addItem(field) {
  const { form, value } = field;
  document.activeElement.blur();
  command(field, form.action, () => entries(value, form), async ({ item }) => {
    if (field.value.text === value.text) field.write(field.saved);
    const mark = fields.get(document.forms.mark);
    if (!mark) return void leave(() => location.reload());
    // An item that is added beside an answer is meant for that answer.
    const theirs = (await freshPage())?.getElementById("mark");
    if (theirs) mark.takeItems(theirs);
    boxes(mark.form).find((box) => box.value === `${item}` && !box.checked)?.click();
  });
}

export function forget(field) {
  fields.delete(field.form);
  field.form.remove();
}

export async function leave(go) {
  leaving = true;
  clearTimeout(staying);
  for (const field of unsettled()) {
    if (field.state === "unsaved" && !field.sending && !field.question) save(field);
  }
  while (waiting) await queue;
  heldBack = unsettled().length > 0;
  staying = setTimeout(() => (leaving = false), heldBack ? TYPE_AHEAD_MS : LOADING_MS);
  if (!heldBack) return go();
  show();
  unsettled()[0].form.querySelector(".question").scrollIntoView({ block: "center" });
}

document.addEventListener("input", ({ target }) => {
  const field = fieldOf(target);
  if (!field) return;
  if (target.name !== "text") field.scoreGiven = true;
  if (target.name === "points") field.countItems();
  if (target.name !== "item") return show();
  field.itemToggled();
  save(field);
});

document.addEventListener("focusout", ({ target, relatedTarget }) => {
  const field = fieldOf(target);
  if (field?.form.dataset.save !== "change" || !["points", "text"].includes(target.name)) return;
  if (relatedTarget?.closest(".question")) return;
  if (field.changed || field.sending || field.refusal) save(field);
});

document.addEventListener("submit", (event) => {
  const field = fields.get(event.target);
  if (field) event.preventDefault();
  if (field?.form.dataset.save === "submit") addItem(field);
});

document.addEventListener("click", (event) => {
  const { target } = event;
  const [choice, link] = [target.closest("[data-choice]"), target.closest("a[href]")];
  if (choice) {
    changes += 1;
    leaving = false;
    fieldOf(choice).question?.choices[choice.dataset.choice]?.[1]();
    choice.blur();
    show();
  } else if (target.closest("#alert button")) {
    tryNow();
  } else if (link && unsettled().length && !event.ctrlKey && !event.metaKey) {
    if (link.getAttribute("href").startsWith("#")) return;
    event.preventDefault();
    leave(() => location.assign(link.href));
  }
});

addEventListener("beforeunload", (event) => {
  if (unsettled().length) event.preventDefault();
});

if (fields.size) setInterval(() => document.hidden || refresh(), POLL_MS);
show();
