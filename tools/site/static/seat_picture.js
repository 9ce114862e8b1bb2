// The seat finder's picture: the table from above, who rolls first, and where to sit.
"use strict";

const RING = 104; // from the middle of the table to the middle of a seat
const NUMBERED = 12; // the least radius of a seat that has room for its number

function tablePicture(players, best, near) {
  const size = Math.min(19, (0.88 * Math.PI * RING) / players);
  const degrees = (seat) => (360 * (seat - 1)) / players;

  function drawSeat(seat) {
    const kinds = { first: seat === 1, best: seat === best, near: near.includes(seat) };
    const radius = kinds.first || kinds.best ? Math.max(size, NUMBERED + 1) : size;
    const angle = (Math.PI * degrees(seat)) / 180;
    // A seat that is drawn larger than its neighbours moves outward, clear of them.
    const distance = RING + (radius > size ? radius - size / 2 - 4 : 0);
    const [x, y] = [distance * Math.sin(angle), -distance * Math.cos(angle)];
    const number = radius >= NUMBERED ? `<text class="number" x="${x}" y="${y}">${seat}</text>` : "";
    const classes = Object.keys(kinds).filter((kind) => kinds[kind]).join(" ");
    return `<g class="seat ${classes}"><circle cx="${x}" cy="${y}" r="${radius}"/>${number}</g>`;
  }

  const others = Array.from({ length: players }, (_, i) => i + 1).filter((s) => s > 1 && s !== best);
  const edge = RING - size - 4;
  return `<circle class="top" r="${edge}"/>
    ${[...new Set([...others, 1, best])].map(drawSeat).join("")}
    <text y="-139">Rolls first</text>
    <path d="M46 -133 A141 141 0 0 1 108 -90 m-11 -4 l11 4 l-2 -11"/>
    <text x="122" y="-122">play</text>
    <g class="pointer"><text>Sit here</text>
      <path transform="rotate(${degrees(best)})" d="M0 -44 V${4 - edge} m-8 10 l8 -10 l8 10"/></g>`;
}
