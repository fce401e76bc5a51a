// One form's mark, and its state: saved, unsaved, refused or in conflict.
// Only the marker's own choice discards what they typed, ticks an item, or moves the focus.

const LABELS = { saved: "Saved", unsaved: "Unsaved", refused: "Refused", conflict: "In conflict" };
const GONE = "It has been removed or replaced meanwhile, so this cannot be saved.";
const REPLACED = "A new submission has replaced this answer meanwhile, or its student was dropped.";
const ITEM_REMOVED = "One of these rubric items has been removed meanwhile.";
const RESUBMITTED = "A new submission has been graded meanwhile. Look at it first.";

export const boxes = (form) => [...form.querySelectorAll("[name=item]")];
export const hundredths = (points) => Math.round(points * 100) / 100;
const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);
// A mark has two parts, which change separately: its score and its text.
const sameScore = (one, other) => one.points === other.points && same(one.items, other.items);
const basis = (form) => form.elements.seen.value.replace(/^\d+/, "");

// What a form holds now or, with `asSent`, what the server put in it.
function read(form, asSent = false) {
  const [checked, value] = asSent ? ["defaultChecked", "defaultValue"] : ["checked", "value"];
  return {
    items: boxes(form).flatMap((box) => (box[checked] ? [box.value] : [])),
    points: form.elements.points[value],
    text: form.elements.text[value],
  };
}

function inWords(form) {
  const { points, text } = read(form);
  const items = [...form.querySelectorAll("label:has(:checked) .typed")];
  const words = [points, ...items.map((item) => item.textContent), text && `“${text}”`];
  return words.filter(Boolean).join("\n") || "blank";
}

export class Field {
  sending = 0;
  refusal = "";
  conflict = null; // { reason, theirs }, where `theirs` is the server's copy of the form, if any
  scoreGiven = false; // since the last save, even if it is the score that was there
  generation = 0; // It rises when the marker settles a question. Older replies are then ignored.

  constructor(form, save) {
    this.form = form;
    this.save = () => save(this);
    this.saved = read(form, true);
    this.countItems();
    this.receive();
  }

  get value() {
    return read(this.form);
  }

  get changed() {
    return !same(this.value, this.saved);
  }

  get rescored() {
    return this.scoreGiven || !sameScore(this.value, this.saved);
  }

  // Whether leaving the page would lose anything.
  get unsettled() {
    return this.changed || this.sending > 0 || this.refusal !== "";
  }

  get state() {
    if (this.conflict) return "conflict";
    if (this.refusal) return "refused";
    return this.unsettled ? "unsaved" : "saved";
  }

  get itemSum() {
    const given = boxes(this.form).filter((box) => box.checked);
    return hundredths(given.reduce((sum, box) => sum + Number(box.dataset.points), 0));
  }

  get typedPoints() {
    return Number(this.value.points.trim().replace(",", ".") || NaN);
  }

  // Records that the typed points already include the items that are ticked now.
  countItems() {
    this.counted = this.itemSum;
  }

  // Whether the marker has just left the answer with items, but with nothing that gives points.
  get earnsNothing() {
    const { value, form, saved } = this;
    if (value.points.trim() || !value.items.length || sameScore(value, saved)) return false;
    return !boxes(form).some((box) => box.checked && box.dataset.points > 0);
  }

  // A tick can be ambiguous. This is the score if it adds to the typed points, or to full marks.
  // Null if that makes no difference, and so there is nothing to ask.
  get alternativePoints() {
    const worth = Number(this.form.dataset.worth);
    if (this.earnsNothing) return Math.max(hundredths(worth + this.itemSum), 0) || null;
    const moved = hundredths(this.typedPoints + this.itemSum - this.counted);
    if (this.itemSum === this.counted || Number.isNaN(moved)) return null;
    const points = Math.min(Math.max(moved, 0), worth);
    return points === this.typedPoints ? null : points;
  }

  // Ticking an item that gives points clears a typed 0.
  itemToggled() {
    const isBareZero = this.typedPoints === 0 && this.counted <= 0;
    if (isBareZero && this.itemSum > 0) this.form.elements.points.value = "";
    if (this.alternativePoints === null) this.countItems();
  }

  write({ items, points, text }) {
    for (const box of boxes(this.form)) box.checked = items.includes(box.value);
    this.form.elements.points.value = points;
    this.form.elements.text.value = text;
    this.countItems();
  }

  // Shows the rubric as another copy of the form has it, and keeps the ticks.
  takeItems(theirs) {
    const [list, fresh] = [this.form, theirs].map((form) => form.querySelector(".items"));
    if (!list || list.textContent === fresh.textContent) return;
    const value = this.value;
    list.replaceWith(fresh.cloneNode(true));
    for (const box of boxes(this.form)) box.checked = value.items.includes(box.value);
    this.countItems();
  }

  accepted(value, seen) {
    this.saved = value;
    this.scoreGiven &&= this.changed;
    this.refusal = "";
    this.conflict = null;
    if (seen) this.form.elements.seen.value = seen;
  }

  // Notices a change on the server. `reason` is the server's, if it has refused a mark for that.
  compare(page, reason = "") {
    const theirs = page.getElementById(this.form.id);
    if (theirs?.getAttribute("action") !== this.form.getAttribute("action")) {
      this.conflict = { reason: this.form.dataset.latest ? REPLACED : reason || GONE };
      return;
    }
    const [ours, now] = [this.form, theirs].map((form) => form.elements.seen.value);
    if (ours !== now) {
      const isMarked = parseInt(ours) !== parseInt(now);
      reason ||= isMarked ? `${theirs.dataset.by} has changed this meanwhile.` : RESUBMITTED;
    }
    const listed = boxes(theirs).map((box) => box.value);
    if (this.value.items.some((id) => !listed.includes(id))) reason ||= ITEM_REMOVED;
    reason ||= this.conflict?.reason;
    if (reason) this.conflict = { reason, theirs };
    // Only items added at the end appear unasked, so that no item's number key changes.
    const grown = boxes(this.form).every((box, at) => box.value === listed[at]);
    if (grown && this.alternativePoints === null) this.takeItems(theirs);
  }

  // Saves the parts that the marker has changed over the server's mark. With no change, saves both.
  keepMine(theirs) {
    const { value, rescored } = this;
    const retyped = value.text !== this.saved.text;
    const { items, points } = retyped && !rescored ? read(theirs) : value;
    const { text } = rescored && !retyped ? read(theirs) : value;
    this.settle({ items, points, text }, theirs);
    this.scoreGiven = rescored;
    this.save();
  }

  // Merges unasked if one marker changed the score and the other the text. If the colleague ticked
  // items, it asks: the marker's next number key could untick an item that they had not seen.
  mergeIfApart() {
    const { form, value, saved, rescored } = this;
    const theirs = this.conflict?.theirs;
    if (!theirs || basis(theirs) !== basis(form) || form.querySelector(".points:focus")) return;
    const now = read(theirs);
    const listed = boxes(theirs).map((box) => box.value);
    const isApart = rescored
      ? value.text === saved.text && now.text !== saved.text && sameScore(now, saved)
      : value.text !== saved.text && now.text === saved.text && same(now.items, saved.items);
    if (isApart && value.items.every((id) => listed.includes(id))) this.keepMine(theirs);
  }

  // Opens the student's latest answer. An unsaved comment comes along, and points do not.
  async follow() {
    const reply = await fetch(this.form.dataset.latest).catch(() => null);
    if (!reply?.ok) return;
    const [was, text] = [this.saved.text, this.value.text];
    if (text !== was) sessionStorage[reply.url] = JSON.stringify({ was, text });
    this.settle(this.saved);
    location.assign(reply.url);
  }

  // Puts in the comment that `follow` brought, unsaved.
  receive() {
    const [brought, box] = [sessionStorage[location.href], this.form.elements.text];
    if (!brought || !this.form.dataset.latest) return;
    const { was, text } = JSON.parse(brought);
    delete sessionStorage[location.href];
    box.value = box.value === was ? text : `${box.value}\n${text}`.trim();
    box.focus();
  }

  // What to tell the marker, and the label and action of each way to settle it.
  get question() {
    const discard = ["Discard mine", () => this.settle(this.saved)];
    const [other, theirs] = [this.alternativePoints, this.conflict?.theirs];
    if (other !== null) {
      const typed = this.earnsNothing ? "0" : this.value.points;
      const choose = (points) => () => (this.write({ ...this.value, points }), this.save());
      const choices = [[`Keep ${typed}`, choose(typed)], [`Make it ${other}`, choose(`${other}`)]];
      const words = this.earnsNothing
        ? "These items alone give 0. Should they count from full marks?"
        : `You typed ${typed}. Do these items change that?`;
      return { words, choices };
    }
    if (theirs) {
      const keep = () => this.keepMine(theirs);
      const take = () => this.settle(read(theirs), theirs);
      const words = `${this.conflict.reason} It now stands as:\n${inWords(theirs)}`;
      return { words, choices: [["Keep mine", keep], ["Take theirs", take]] };
    }
    if (this.conflict || this.refusal) {
      const words = this.conflict?.reason ?? this.refusal;
      const label = `Open the new answer${this.value.text === this.saved.text ? "" : ", with my comment"}`;
      const follow = words === REPLACED ? [label, () => this.follow()] : null;
      return { words, choices: [follow, this.unsettled ? discard : null] };
    }
    const isDraft = this.form.dataset.save === "submit" && this.changed && !this.sending;
    return isDraft ? { words: "This item has not been added.", choices: [null, discard] } : null;
  }

  settle(value, theirs) {
    this.generation += 1;
    this.scoreGiven = false;
    if (theirs) this.takeItems(theirs);
    this.write(value);
    this.accepted(theirs ? read(theirs) : this.saved, theirs?.elements.seen.value);
  }

  show() {
    const { form, state, question } = this;
    const { items, points, text } = this.value;
    form.dataset.state = state;
    const isBlank = state === "saved" && !items.length && !points && !text;
    setText(form.querySelector(".state"), isBlank ? "" : LABELS[state]);
    const panel = form.querySelector(".question");
    panel.hidden = !question;
    setText(panel.querySelector("p"), question?.words ?? "");
    panel.querySelectorAll("button").forEach((button, at) => {
      button.hidden = !question?.choices[at];
      setText(button.firstElementChild, question?.choices[at]?.[0] ?? "");
    });
  }
}

// Writing the same text again would have a screen reader repeat it.
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}
