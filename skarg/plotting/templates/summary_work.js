// A reader's work: keeping it in the browser, and handing it over as corrections.
const STORAGE_KEY = `skarg review ${$("data").dataset.key}`;
const SET_BY_PERSON = 2;
let isKept = true;
let isDownloaded = true;

// For each question: stances and reasons by row, new names by reason, and the sample's settings.
const noWork = () => questions.map(() => ({ stances: {}, reasons: {}, names: {}, sample: {} }));
let work = storedWork() ?? noWork();

function storedWork() {
  try {
    return JSON.parse(localStorage.getItem(STORAGE_KEY));
  } catch {
    return null; // The browser refuses storage, which saveWork will tell.
  }
}

function saveWork() {
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify(work));
    isKept = true;
  } catch {
    isKept = false;
  }
  isDownloaded = false;
  showWork();
}

const stanceOf = (q, row) => work[q.number].stances[row] ?? q.stance[row];
const reasonsOf = (q, row) => work[q.number].reasons[row] ?? q.gives[row] ?? [];
const nameOf = (q, number) => work[q.number].names[number] ?? q.reasons[number].text;

// What a person has set, here or before this page was made. Otherwise they are undefined.
function ownStance(q, row) {
  return q.setBy[row] === SET_BY_PERSON && !q.isOpen ? stanceOf(q, row) : work[q.number].stances[row];
}

function ownReasons(q, row) {
  return q.reasonsSet.has(row) ? reasonsOf(q, row) : work[q.number].reasons[row];
}

function showWork() {
  let nComments = 0;
  let nNames = 0;
  for (const own of work) {
    nComments += Object.keys({ ...own.stances, ...own.reasons }).length;
    nNames += Object.keys(own.names).length;
  }
  $("work").hidden = !(nComments + nNames);
  const changes = [];
  if (nComments) changes.push(`${count(nComments, "response")} marked`);
  if (nNames) changes.push(`${count(nNames, "heading")} changed`);
  $("changes").textContent = `${changes.join(", ")}.`;
  $("unsaved").hidden = isKept;
  for (const element of document.querySelectorAll("[data-reason]")) {
    const [question, reason] = element.dataset.reason.split(" ");
    element.dataset.given ??= element.textContent;
    element.textContent = plain(work[question].names[reason] ?? element.dataset.given);
  }
}

// A reason is known to the next run by the names that it had before anyone renamed it.
const firstNames = (reason) => (reason.earlier.length ? reason.earlier : [reason.text]);

function reasonsCell(q, numbers) {
  // In a sample, a blank cell would be read as "none".
  if (!numbers) return "(not checked)";
  if (!numbers.length) return "none";
  const names = numbers.map((number) => firstNames(q.reasons[number])[0].replace(/[|\r\n]/g, " "));
  // Digits alone would be read as the numbers of reasons.
  return names.join(" | ") + (names.some((name) => /\p{L}/u.test(name)) ? "" : " |");
}

function* correctionsOf(q) {
  for (const row of q.text.keys()) {
    const stance = ownStance(q, row);
    const reasons = ownReasons(q, row);
    if (!stance && !reasons) continue;
    const id = q.places[row] ?? q.id[row];
    const characters = String(q.lengths[row]);
    yield { comment_id: id, stance, reasons: reasonsCell(q, reasons), characters };
  }
  for (const [number, reason] of q.reasons.entries()) {
    const name = nameOf(q, number);
    for (const first of firstNames(reason)) {
      if (first !== name) yield { reason: first, rename_to: name };
    }
  }
}

// An apostrophe keeps a spreadsheet from running a cell. Under a quoted header, skarg takes it off.
function csvCell(text = "") {
  const guard = /^'*\s*[=+\-@]/.test(text) ? "'" : "";
  return `"${guard}${text.replaceAll('"', '""')}"`;
}

function download() {
  const columns = ["comment_id", "stance", "reasons", "reason", "rename_to", "characters", "question"];
  const rows = [columns];
  for (const q of questions) {
    for (const cells of correctionsOf(q)) {
      rows.push(columns.map((column) => (column === "question" ? q.topic : cells[column])));
    }
  }
  const lines = rows.map((row) => `${row.map((cell) => csvCell(cell)).join(",")}\r\n`);
  // Without the mark, Excel garbles the accents.
  const file = new Blob(["\ufeff", lines.join("")], { type: "text/csv" });
  make("a", { href: URL.createObjectURL(file), download: "review.csv" }).click();
  isDownloaded = true;
}

$("download").onclick = download;
$("discard").onclick = () => {
  if (!confirm("Discard all that you have marked and renamed on this page?")) return;
  work = noWork();
  saveWork();
  refreshComments();
};
// The same page in another tab must not write over this work.
addEventListener("storage", ({ key }) => {
  if (key !== STORAGE_KEY) return;
  work = storedWork() ?? work;
  showWork();
  refreshComments();
});
addEventListener("beforeunload", (event) => {
  if (!isKept && !isDownloaded && !$("work").hidden) event.preventDefault();
});
showWork();
