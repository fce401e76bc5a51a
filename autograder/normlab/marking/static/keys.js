// A key presses or focuses the element that names it in data-key. A button's data-do is its action.

import { boxes, hundredths } from "./field.js";
import { command, fieldOf, forget, ignores, leave, refresh, save } from "./saving.js";

const TYPED_IN = "textarea, input:not([type=checkbox])";

function setMark(button, points, given) {
  const field = fieldOf(button);
  field.write({ ...field.value, points, items: given.map((box) => box.value) });
  confirmScore(button);
}

function confirmScore(button) {
  fieldOf(button).scoreGiven = true;
  save(fieldOf(button));
}

const actions = {
  // Gives the items that fit into the question's points, starting with those already given.
  full(button) {
    const { worth } = button.form.dataset;
    let left = Number(worth);
    const all = boxes(button.form).sort((one, other) => other.checked - one.checked);
    const given = all.filter(({ checked, dataset }) => {
      const points = Number(dataset.points);
      const fits = points === 0 ? checked : points > 0 && points <= left;
      if (fits) left = hundredths(left - points);
      return fits;
    });
    setMark(button, left === 0 && given.length ? "" : worth, given);
  },
  zero(button) {
    const kept = boxes(button.form).filter((box) => box.checked && box.dataset.points <= 0);
    setMark(button, "0", kept);
  },
  unmark: (button) => setMark(button, "", []),
  confirm: confirmScore,
  async remove(button) {
    const [field, { form }] = [fieldOf(button), button];
    await refresh();
    const { holders } = form.querySelector("[data-holders]").dataset;
    if (holders > 0 && !confirm(`Take this item from the students who have it (${holders})?`)) return;
    const values = () => Object.entries({ holders, seen: form.elements.seen.value });
    command(field, button.dataset.address, values, () => {
      forget(field);
      leave(() => location.reload());
    });
  },
  restore(button) {
    const { address, ...item } = button.dataset;
    command(fieldOf(button), address, () => Object.entries(item));
  },
  hideNames() {
    localStorage.namesHidden = localStorage.namesHidden !== "true";
    showPreferences();
  },
};

// Names stay hidden until this has run, so that they never flash up.
function showPreferences() {
  const hidden = localStorage.namesHidden === "true";
  document.body.classList.toggle("names-shown", !hidden);
  document.querySelector("[data-do=hideNames]")?.setAttribute("aria-pressed", hidden);
}

function showLocalTimes() {
  const style = { dateStyle: "medium", timeStyle: "short" };
  for (const time of document.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString(undefined, style);
  }
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-do]");
  if (button) actions[button.dataset.do](button);
  // After a click with the mouse, Enter should go on to the next answer, and not press this again.
  if (button?.matches(":not(:focus-visible)")) button.blur();
});

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (target.matches(TYPED_IN)) {
    const saves = target.form.dataset.save === "change";
    if (key === "Escape" || (saves && key === "Enter" && !event.shiftKey)) {
      event.preventDefault();
      target.blur();
    }
    return;
  }
  if (ignores(key)) return;
  if (event.repeat || (key === "Enter" && target.matches("a, button, summary"))) return;
  const element = document.querySelector(`[data-key~="${CSS.escape(key)}"]:not([hidden])`);
  if (!element) return;
  event.preventDefault();
  if (element.matches(TYPED_IN)) {
    element.focus();
    if (element.matches("input")) element.select();
    else element.selectionStart = element.value.length;
  } else if (element.href) {
    leave(() => location.assign(element.href));
  } else {
    element.click();
  }
});

document.getElementById("name")?.form.addEventListener("submit", () => delete sessionStorage.marker);
document.getElementById("link")?.select();

// Redirects an address that was typed without the pages' random path. The path is kept in
// localStorage, which, unlike a cookie, no server on another port can read.
const { root, base } = document.getElementById("alert").dataset;
const [known, path] = [localStorage[`root${base}`], location.pathname];
if (root) localStorage[`root${base}`] = root;
else if (known && path.startsWith(base) && !path.startsWith(known)) {
  location.replace(known + path.slice(base.length) + location.search + location.hash);
}

const model = document.getElementById("model");
if (model) {
  model.open = localStorage.modelHidden !== "true";
  model.addEventListener("toggle", () => (localStorage.modelHidden = !model.open));
}
const faulty = document.querySelector(".source .faulty");
if (faulty) {
  const box = faulty.closest(".source");
  box.scrollTop = faulty.offsetTop - box.clientHeight / 3;
}
document.addEventListener("refreshed", showLocalTimes);
document.addEventListener("refreshed", showPreferences);
showLocalTimes();
showPreferences();
