// The seat finder. It only looks up and words what is in TABLES, which the notebooks computed.
"use strict";

const form = document.getElementById("choice");
const fields = ["players", "rules", "stake", "pace"].map((name) => form.elements[name]);
const [players, rules, stake, pace] = fields;

const say = (id, text) => (document.getElementById(id).textContent = text);
const number = (x, digits = 0) =>
  x.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits });
const percent = (p) => `${number(100 * p, 2)}%`;
const isExact = (table) => table.method === "exact";
const seatsWhere = (flags) => flags.flatMap((flag, i) => (flag ? [i + 1] : []));
const either = (seats, type) => new Intl.ListFormat("en-GB", { type }).format(seats.map(String));
const amount = (field) => Number(field.validity.valid ? field.value : field.defaultValue);

function dollars(x) {
  const cents = Math.round(100 * x);
  return `${cents < 0 ? "−" : cents > 0 ? "+" : ""}$${number(Math.abs(cents) / 100, 2)}`;
}

// Seats 1, 2, 3 and 7 are written as "1–3" and "7".
function inRuns(seats) {
  const firsts = seats.filter((seat) => !seats.includes(seat - 1));
  const lasts = seats.filter((seat) => !seats.includes(seat + 1));
  return firsts.flatMap((first, i) =>
    lasts[i] - first > 1 ? `${first}–${lasts[i]}` : [...new Set([first, lasts[i]])]);
}

function verdict(table) {
  const [best, worst] = [table.may_be_best, table.may_be_worst].map(seatsWhere);
  if (best.length === table.players && worst.length === table.players) {
    return isExact(table) ? "Every seat is as good as any other." : "No seats can be told apart.";
  }
  const sentence = (word, seats) => {
    if (seats.length === 1) return `The ${word} seat is ${seats[0]}.`;
    if (isExact(table)) return `Seats ${either(seats, "conjunction")} tie for ${word}.`;
    return `The ${word} seat is among ${either(inRuns(seats), "conjunction")}: too close to call.`;
  };
  return `${sentence("best", best)}\n${sentence("worst", worst)}`;
}

function rulesInWords(table) {
  const k = table.out_after;
  const passes = k === 1 ? "one turn" : `${k} turns in a row`;
  return [
    table.modified_start && "The game opens with the fairer start, described below.",
    k === null && "A player with no chips stays in, and may be passed some.",
    k === 0 && "A player who loses their last chip is out at once.",
    k > 0 && `A player who has had no chips to roll for ${passes} is out.`,
    table.dot_to_win
      ? "The last player with chips must still roll nothing but dots to win."
      : "The last player with chips wins.",
  ].filter(Boolean).join(" ");
}

function mark(table, i) {
  const [best, worst] = [table.may_be_best[i], table.may_be_worst[i]];
  return { sign: "▲".repeat(best) + "▼".repeat(worst), kind: "best ".repeat(best) + "worst".repeat(worst) };
}

function drawTable(table) {
  const size = table.players > 12 ? 19 : 26;
  const ring = 177 - size;
  const seats = table.win_probability.map((_, i) => {
    const angle = (2 * Math.PI * i) / table.players;
    const at = (radius) => [radius * Math.sin(angle), -radius * Math.cos(angle)];
    const [[x, y], [signX, signY]] = [at(ring), at(ring - size - 20)];
    const { sign, kind } = mark(table, i);
    return `<g class="seat ${kind}"><circle cx="${x}" cy="${y}" r="${size}"/>
      <text class="number" x="${x}" y="${y}">${i + 1}</text>
      <text x="${signX}" y="${signY}">${sign}</text></g>`;
  });
  const picture = document.getElementById("table");
  picture.innerHTML = `<circle class="top" r="${ring - size - 5}"/>${seats.join("")}
    <path d="M0 -62 A62 62 0 0 1 62 0 m-8 -10 l8 10 l7 -11"/><text>play</text>`;
  picture.setAttribute("aria-label", `A round table of ${table.players}. ${verdict(table)}`);
  const sure = [table.may_be_best, table.may_be_worst].every((f) => seatsWhere(f).length === 1);
  say("marks", sure || isExact(table) ? "▲ is best and ▼ is worst." : "▲ may be best and ▼ may be worst.");
}

function listOdds(table) {
  const pot = table.players * amount(stake);
  const paid = pot / (1 - table.no_winner_probability); // an unclaimed pot is played for again
  const rows = table.win_probability.map((p, i) => {
    const { sign, kind } = mark(table, i);
    const error = isExact(table) ? "" : ` ± ${number(100 * table.win_stderr[i], 3)}`;
    return `<tr class="${kind}"><th scope="row">${i + 1} ${sign}</th>
      <td>${percent(p)}${error}</td><td>${dollars(p * paid - amount(stake))}</td></tr>`;
  });
  document.querySelector("#odds tbody").innerHTML = rows.join("");
  const error = Math.max(...table.win_stderr) * paid;
  say("method", isExact(table)
    ? "These numbers are exact, apart from rounding."
    : `These numbers are simulated, from ${number(table.games)} games. After ± comes one standard ` +
      "error, in percentage points. Seats that differ by less than about four of those may be in " +
      "either order.");
  say("money", [
    stake.validity.valid ? "" :
      `A stake must be from $${stake.min} to $${number(+stake.max)}, so this is for $${stake.defaultValue}.`,
    `A seat's worth is its average gain or loss when the winner takes the pot of $${number(pot, 2)}.`,
    error >= 0.005 ? `Its standard error is up to $${number(error, 2)}.` : "",
    table.dot_to_win
      ? `Nobody wins ${isExact(table) ? "" : "about "}${number(100 * table.no_winner_probability, 1)}% of games. The pot then carries over, ` +
        "so the worth uses the odds given that somebody wins."
      : "",
  ].join(" ").trim());
}

function sayLength(table) {
  const time = (rolls) => {
    const minutes = (rolls * amount(pace)) / 60;
    return minutes < 1.5 ? `${number(60 * minutes)} seconds` : `${number(minutes)} minutes`;
  };
  const error = table.std_turns / Math.sqrt(table.games);
  const replayed = table.mean_rolls / (1 - table.no_winner_probability);
  say("length", [
    pace.validity.valid ? "" :
      `A roll must take from ${pace.min} to ${pace.max} seconds, so this is for ${pace.defaultValue}.`,
    `A game takes about ${time(table.mean_rolls)}. On average it has ${number(table.mean_turns, 1)}`,
    `turns (standard deviation ${number(table.std_turns, 1)}), and dice are rolled in`,
    `${number(table.mean_rolls, 1)} of them.`,
    isExact(table) ? "" : `The simulated mean has a standard error of ${number(error, 2)} turns.`,
    table.dot_to_win ? `Playing again until somebody wins takes about ${time(replayed)} in all.` : "",
  ].join(" ").trim());
}

// The same table under the box rules, with and without the fairer start.
function compareStarts(table) {
  const alike = TABLES.filter((other) =>
    other.players === table.players && !other.dot_to_win && other.out_after === null);
  const pair = [false, true].map((start) => alike.find((other) => other.modified_start === start));
  const [usual, fairer] = pair.map(({ win_probability: p }) => Math.max(...p) - Math.min(...p));
  const noise = Math.hypot(...pair.map((t) => Math.SQRT2 * Math.max(...t.win_stderr)));
  const points = (gap) => `${pair.every(isExact) ? "" : "about "}${number(100 * gap, 2)}`;
  const effect = Math.abs(usual - fairer) <= 3 * noise + 1e-9
    ? "makes no difference that we can measure to the gap between the best seat and the worst"
    : `${fairer < usual ? "narrows" : "widens"} the gap between the best seat and the worst from ` +
      `${points(usual)} percentage points to ${points(fairer)}`;
  say("fairer", `With ${table.players} players and no other house rule, it ${effect}.`);
}

function show() {
  const table = TABLES.find((t) => t.key === rules.value && t.players === Number(players.value));
  say("verdict", verdict(table));
  say("rules-in-words", rulesInWords(table));
  for (const part of [drawTable, listOdds, sayLength, compareStarts]) part(table);
}

// Take the choice from the address. A value that the page does not offer keeps its default.
function readAddress() {
  const query = new URLSearchParams(location.search);
  const refused = fields.filter((field) => {
    const usual = field.value;
    field.value = query.get(field.name) ?? usual;
    if (field.value && field.validity.valid) return false;
    field.value = usual;
    return true;
  });
  const names = either(refused.map((field) => `“${field.name}”`), "conjunction");
  say("notice", names && `The address asks for ${names} that this page does not offer, so the default is shown.`);
}

for (const n of new Set(TABLES.map((t) => t.players).sort((a, b) => a - b))) players.add(new Option(n));
for (const [key, rule] of new Map(TABLES.map((t) => [t.key, t.rule]))) {
  rules.add(new Option(rule[0].toUpperCase() + rule.slice(1), key));
}
players.value = 6;
readAddress();
show();

form.addEventListener("submit", (event) => event.preventDefault());
for (const field of fields) {
  field.addEventListener("input", () => {
    const chosen = fields.filter((f) => f.validity.valid).map((f) => [f.name, f.value]);
    history.replaceState(null, "", `?${new URLSearchParams(chosen)}`);
    say("notice", "");
    show();
  });
}
