// The seat finder. It only looks up and words what is in TABLES, which comes from the atlas.
"use strict";

const NEARLY = 0.15; // a seat is nearly as good within this part of the gap from best to worst

const form = document.getElementById("choice");
const fields = ["players", "rules", "stake", "pace"].map((name) => form.elements[name]);
const [players, rules, stake, pace] = fields;

// Words and numbers

const say = (id, ...sentences) =>
  (document.getElementById(id).textContent = sentences.filter(Boolean).join(" "));
const FORMATS = [0, 1, 2, 3].map((digits) =>
  new Intl.NumberFormat("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits }));
const number = (x, digits = 0) => FORMATS[digits].format(x);
const listed = (items) => new Intl.ListFormat("en-GB").format(items.map(String));
const amount = (field) => Number(field.validity.valid ? field.value : field.defaultValue);
const dollars = (x) => `$${number(Math.abs(x), 2)}`;
const plainMoney = (x) => (Math.abs(x) < 0.005 ? "less than a cent" : dollars(x));

function signedDollars(x) {
  if (Math.abs(x) < 0.005) return dollars(0);
  return (x < 0 ? "−" : "+") + dollars(x);
}

// Seats 1, 2, 3 and 7 are written as "1–3 and 7".
function inRuns(seats) {
  const firsts = seats.filter((seat) => !seats.includes(seat - 1));
  const lasts = seats.filter((seat) => !seats.includes(seat + 1));
  return listed(firsts.flatMap((first, i) =>
    lasts[i] - first > 1 ? `${first}–${lasts[i]}` : [...new Set([first, lasts[i]])]));
}

// What a table's numbers mean

const chance = (table, seat) => table.win_probability[seat - 1];
const seatsOf = (table) => table.win_probability.map((_, i) => i + 1);
const gap = (table) => Math.max(...table.win_probability) - Math.min(...table.win_probability);
const rivals = (table) => table.may_be_best.filter((seat) => seat !== table.best);
const pot = (table) => table.players * amount(stake);
const prize = (table) => pot(table) / (1 - table.no_winner_probability); // unclaimed, it is replayed
const worth = (table, seat) => chance(table, seat) * prize(table) - amount(stake);

// The seats to name beside the best: any that may be better, or else the closest two.
function nearSeats(table) {
  if (rivals(table).length) return rivals(table);
  const behind = (seat) => chance(table, table.best) - chance(table, seat);
  return seatsOf(table)
    .filter((seat) => seat !== table.best && behind(seat) <= NEARLY * gap(table))
    .sort((a, b) => behind(a) - behind(b))
    .slice(0, 2)
    .sort((a, b) => a - b);
}

// The first screen

function rulesInWords({ modified_start, dot_to_win, out_after }) {
  if (modified_start) return "On the game's first roll, no chip passes to the right.";
  const ending = dot_to_win ? "The last player with chips must roll all dots to win." : "";
  if (out_after === null) return ending || "With no chips you stay in. The last with chips wins.";
  if (out_after === 0) return `Lose your last chip, and you are out. ${ending}`;
  return `After ${out_after} turns in a row with no chips, you are out. ${ending}`;
}

function verdict(table) {
  const near = nearSeats(table);
  if (!near.length) return `Take seat ${table.best}.`;
  const are = near.length === 1 ? "is" : "are";
  let how = `${are} nearly as good`;
  if (rivals(table).length) how = table.method === "exact" ? `${are} just as good` : "may be as good";
  return `Take seat ${table.best}; ${inRuns(near)} ${how}.`;
}

function place(table) {
  if (table.best === 1) return "Be the one who rolls first.";
  const [left, right] = [table.best - 1, table.players + 1 - table.best];
  if (left === right) return "Sit opposite whoever rolls first.";
  const places = Math.min(left, right);
  const side = left < right ? "left" : "right";
  return `Sit ${places === 1 ? "just" : `${places} places`} to the ${side} of whoever rolls first.`;
}

function worthInWords(table) {
  if (!stake.validity.valid) return `Type a stake from $${stake.min} to $${number(+stake.max)}.`;
  if (amount(stake) === 0) return `It wins ${number(100 * chance(table, table.best), 1)}% of games.`;
  const least = Math.min(...seatsOf(table).map((seat) => worth(table, seat)));
  return `On average that seat gains ${plainMoney(worth(table, table.best))} a game, ` +
    `and the worst loses ${plainMoney(least)}.`;
}

function sayAnswer(table) {
  say("verdict", verdict(table));
  say("place", place(table));
  say("worth", worthInWords(table));
  const picture = document.getElementById("table");
  picture.innerHTML = tablePicture(table.players, table.best, nearSeats(table));
  picture.ariaLabel = `A round table of ${table.players}. ${verdict(table)} ${place(table)}`;
}

// With no table for the party: the nearest one, and what the runs of going_out.py found past it.
function sayNearest(table, party) {
  const fromEnd = (row, seat) => row.players - seat;
  const places = fromEnd(table, table.best);
  const name = ["last", "next to last"][places];
  const checks = LARGER_TABLES.filter((check) => check.rule === table.rule);
  const holds = name && checks.length && checks.every((check) => fromEnd(check, check.seat) === places);
  const cost = Math.max(...checks.map((check) => check.cost * check.players));
  const sizes = listed(checks.map((check) => check.players));
  say("verdict", `This rule has no table for ${party} players.`);
  say("place", `The nearest is for ${table.players}, where seat ${table.best} is best.`);
  say("worth",
    holds && `In simulations of ${sizes} players, the ${name} seat also ` +
      (cost ? `led, but another may be better by up to ${number(Math.ceil(1000 * cost) / 10, 1)}% of a fair share.` : "won most."),
    holds && `At your table, the ${name} is seat ${party - places}.`);
}

// Further down

function listOdds(table) {
  const digits = table.players > 20 ? 3 : 2;
  const rows = seatsOf(table).map((seat) => {
    let [kind, sign] = ["", ""];
    if (seat === table.best) [kind, sign] = ["best", "▲"];
    else if (table.may_be_best.includes(seat)) sign = "△";
    else if (table.may_be_worst.includes(seat)) {
      [kind, sign] = table.may_be_worst.length === 1 ? ["worst", "▼"] : ["", "▽"];
    }
    const error = table.method === "simulated" ? ` ± ${number(100 * table.error[seat - 1], 3)}` : "";
    return `<tr class="${kind}"><th scope="row">${seat} ${sign}</th>
      <td>${number(100 * chance(table, seat), digits)}%${error}</td>
      <td>${signedDollars(worth(table, seat))}</td></tr>`;
  });
  document.querySelector("#odds tbody").innerHTML = rows.join("");
  say("marks",
    "▲ is the seat to take.",
    rivals(table).length && "△ may be as good.",
    table.may_be_worst.length === 1 ? "▼ is the worst." : "▽ may be the worst.");
}

function sayMethod(table) {
  const error = Math.max(...table.error);
  say("method",
    table.method === "exact" && "These numbers are exact, apart from rounding.",
    table.method === "approximated" &&
      "These numbers are approximated, without sampling. We estimate that each chance is within " +
      `${(100 * error).toLocaleString("en-US", { maximumSignificantDigits: 1 })} percentage points.`,
    table.method === "simulated" &&
      `These numbers are simulated, from ${number(table.games)} games. After ± comes one standard ` +
      "error, in percentage points.",
    table.cost > 0 &&
      `The best seat is not settled. If it is another, taking seat ${table.best} costs you at most ` +
      `${dollars(Math.ceil(100 * table.cost * prize(table)) / 100)} a game.`);
  say("money",
    !stake.validity.valid &&
      `A stake must be from $${stake.min} to $${number(+stake.max)}, so this is for $${stake.defaultValue}.`,
    `A seat's worth is its average gain or loss when the winner takes the pot of ${dollars(pot(table))}.`,
    table.method === "simulated" && error * prize(table) >= 0.005 &&
      `Its standard error is up to ${dollars(error * prize(table))}.`,
    table.dot_to_win &&
      `Nobody wins ${number(100 * table.no_winner_probability, 1)}% of games. The pot then carries ` +
      "over, so the worth uses the odds given that somebody wins.");
}

function sayLength(table) {
  if (table.mean_rolls === null) {
    const most = Math.max(...TABLES.filter((t) => t.mean_rolls !== null).map((t) => t.players));
    return say("length", `This page has the lengths of games for up to ${most} players.`);
  }
  const time = (rolls) => {
    const minutes = (rolls * amount(pace)) / 60;
    return minutes < 1.5 ? `${number(60 * minutes)} seconds` : `${number(minutes)} minutes`;
  };
  const replayed = table.mean_rolls / (1 - table.no_winner_probability);
  say("length",
    !pace.validity.valid &&
      `A roll must take from ${pace.min} to ${pace.max} seconds, so this is for ${pace.defaultValue}.`,
    `A game takes about ${time(table.mean_rolls)}. On average it has ${number(table.mean_turns, 1)}`,
    `turns (standard deviation ${number(table.std_turns, 1)}), and dice are rolled in`,
    `${number(table.mean_rolls, 1)} of them.`,
    table.turns_error && `The simulated mean has a standard error of ${number(table.turns_error, 2)} turns.`,
    table.dot_to_win && `Playing again until somebody wins takes about ${time(replayed)} in all.`);
}

// The same table under the box rules, with and without the modified start.
function compareStarts(party) {
  const alike = TABLES.filter((other) =>
    other.players === party && !other.dot_to_win && other.out_after === null);
  const pair = [false, true].map((start) => alike.find((other) => other.modified_start === start));
  if (pair.includes(undefined)) return say("fairer");
  const [usual, fairer] = pair.map(gap);
  const [from, to] = [usual, fairer].map((points) => number(100 * points, 2));
  const noise = 4 * Math.max(...pair.flatMap((each) => each.error));
  const effect = from === to || Math.abs(usual - fairer) <= noise
    ? `leaves the gap between the best seat and the worst at about ${from} percentage points`
    : `${fairer < usual ? "narrows" : "widens"} the gap between the best seat and the worst from ` +
      `${from} percentage points to ${to}`;
  say("fairer", `With ${party} players and no other house rule, it ${effect}.`);
}

// The choice, and the address that holds it

function show() {
  const party = Number(players.value);
  const distance = (table) => Math.abs(table.players - party);
  const [table] = TABLES.filter((t) => t.key === rules.value).sort((a, b) => distance(a) - distance(b));
  const known = table.players === party;
  document.getElementById("table").style.display = known ? "" : "none";
  say("rules-in-words", rulesInWords(table));
  say("nearest", !known && `These are the odds for ${table.players} players, not for your ${party}.`);
  if (known) sayAnswer(table);
  else sayNearest(table, party);
  for (const part of [listOdds, sayMethod, sayLength]) part(table);
  compareStarts(party);
}

function address() {
  const chosen = fields.filter((f) => f.validity.valid).map((f) => [f.name, f.value]);
  return new URL(`?${new URLSearchParams(chosen)}`, location).href;
}

// A value that the page does not offer keeps its default.
function readAddress() {
  const query = new URLSearchParams(location.search);
  const refused = fields.filter((field) => {
    const usual = field.value;
    field.value = query.get(field.name) ?? usual;
    if (field.value && field.validity.valid) return false;
    field.value = usual;
    return true;
  });
  const names = listed(refused.map((field) => `“${field.name}”`));
  say("notice", names && `The address asks for ${names} that this page does not offer, so the default is shown.`);
}

async function share() {
  try {
    if (navigator.share) {
      const text = `Left, Center, Right for ${players.value}: ${document.getElementById("verdict").textContent}`;
      await navigator.share({ text, url: address() });
    } else {
      await navigator.clipboard.writeText(address());
      say("shared", "The address is copied.");
    }
  } catch (error) {
    if (error.name !== "AbortError") say("shared", "Copy this address:", address());
  }
}

for (const n of new Set(TABLES.map((t) => t.players).sort((a, b) => a - b))) players.add(new Option(n));
for (const [key, rule] of new Map(TABLES.map((t) => [t.key, t.rule]))) {
  rules.add(new Option(rule[0].toUpperCase() + rule.slice(1), key));
}
players.value = 6;
readAddress();
show();

document.getElementById("share").addEventListener("click", share);
form.addEventListener("submit", (event) => event.preventDefault());
for (const field of fields) {
  field.addEventListener("input", () => {
    say("notice");
    say("shared");
    show();
    history.replaceState(null, "", address());
  });
}
