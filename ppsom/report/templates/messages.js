// The transcript's filters and pages. Users' text reaches the page only as text nodes.
"use strict";
const PAGE = 25;
const byId = (id) => document.getElementById(id);
const lanes = document.querySelectorAll("th.lanes span").length;
const messages = JSON.parse(byId("data").textContent).map(
  ([from, to, sender, receiver, tag, phase, step, round, size, payload], number) =>
    ({ number, from, to, sender, receiver, tag, phase, step, round, size, payload }),
);
let matching = messages;
let start = 0;

function offer(id, values) {
  for (const value of new Set(values)) if (value) byId(id).append(new Option(value, value));
}

function addCell(row, text, className = "") {
  return Object.assign(row.insertCell(), { textContent: text, className });
}

function addArrow(row, message) {
  const cell = addCell(row, "", "lanes");
  const arrow = document.createElement("i");
  cell.title = `${message.sender} → ${message.receiver}`;
  cell.style.backgroundSize = `${100 / lanes}% 100%`;
  arrow.className = message.from > message.to ? "back" : "";
  arrow.style.left = `${(100 * (Math.min(message.from, message.to) + 0.5)) / lanes}%`;
  arrow.style.width = `${(100 * Math.abs(message.from - message.to)) / lanes}%`;
  cell.append(arrow);
}

function show(first) {
  start = first;
  const body = byId("transcript").tBodies[0];
  const page = matching.slice(start, start + PAGE);
  body.replaceChildren();
  for (const message of page) {
    const row = body.insertRow();
    addCell(row, message.number, "right faint");
    addCell(row, message.round, "right faint");
    addArrow(row, message);
    addCell(row, message.tag, "tag");
    addCell(row, message.phase);
    addCell(row, message.step ?? "", "right");
    addCell(row, message.size.toLocaleString("en"), "right");
    addCell(row, message.payload, "payload").title = message.payload;
  }
  const [low, high, all] = [start + 1, start + page.length, matching.length].map((n) => n.toLocaleString("en"));
  byId("count").textContent = page.length ? `${low} to ${high} of ${all}` : "No message matches";
  byId("earlier").disabled = start === 0;
  byId("later").disabled = start + PAGE >= matching.length;
}

function filter() {
  const [party, phase, tag] = ["party", "phase", "tag"].map((id) => byId(id).value);
  matching = messages.filter(
    (m) => (!party || m.sender === party || m.receiver === party) && (!phase || m.phase === phase) && m.tag.includes(tag),
  );
  show(0);
}

offer("party", messages.flatMap((m) => [m.sender, m.receiver]));
offer("phase", messages.map((m) => m.phase));
offer("tags", messages.map((m) => m.tag));
for (const id of ["party", "phase", "tag"]) byId(id).addEventListener("input", filter);
byId("earlier").addEventListener("click", () => show(start - PAGE));
byId("later").addEventListener("click", () => show(start + PAGE));
filter();
