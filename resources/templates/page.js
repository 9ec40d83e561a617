"use strict";

const STALE_S = 3;
const ORIGINS = { practice: "PRACTICE: this is the simulator.", file: "This is a video file, not a camera." };
const token = new URLSearchParams(location.search).get("token");
const address = (path, query) => `${path}?${new URLSearchParams({ token, ...query })}`;
const element = (id) => document.getElementById(id);
let takenMs = null;
let listed = "";

// The next request waits for the last, so a slow link gets fewer pictures and never older ones.
async function poll(path, everyMs, take, fail = () => {}) {
  for (;;) {
    try {
      const askedMs = Date.now();
      const reply = await fetch(address(path), { signal: AbortSignal.timeout(8000) });
      if (!reply.ok) throw new Error(reply.status);
      await take(reply, askedMs);
    } catch {
      fail();
    }
    await new Promise((resolve) => setTimeout(resolve, everyMs));
  }
}

async function showPicture(reply, askedMs) {
  const picture = element("picture");
  const old = picture.src;
  picture.src = URL.createObjectURL(await reply.blob());
  URL.revokeObjectURL(old);
  takenMs = askedMs - 1000 * reply.headers.get("Picture-Age");
}

async function showState(reply) {
  const state = await reply.json();
  for (const name of ["site", "state", "direction"]) element(name).textContent = state[name];
  element("origin").textContent = ORIGINS[state.origin] ?? "";
  element("faults").textContent = state.faults.join("\n");
  document.title = `${state.state} - ${state.site}`;
}

function showNoContact() {
  document.title = element("state").textContent = "NO CONTACT";
  element("direction").textContent = "";
  element("faults").textContent = "The station does not answer.";
}

async function showSightings(reply) {
  const text = await reply.text();
  if (text === listed) return;
  listed = text;
  const items = JSON.parse(text).map((sighting) => {
    const item = document.createElement("li");
    if (sighting.thumbnail) {
      const src = address("thumbnail.jpg", { name: sighting.name });
      item.append(Object.assign(new Image(), { src, alt: "Close-up" }));
    }
    item.append([sighting.when, sighting.what, sighting.outcome].join("\n"));
    return item;
  });
  element("sightings").replaceChildren(...items);
}

function showAge() {
  if (takenMs === null) return;
  const ageS = Math.max(0, Date.now() - takenMs) / 1000;
  element("age").textContent = `Picture ${ageS.toFixed(ageS < 10 ? 1 : 0)} s old`;
  element("view").className = ageS > STALE_S ? "stale" : "";
}

poll("picture.jpg", 200, showPicture);
poll("state.json", 1000, showState, showNoContact);
poll("sightings.json", 3000, showSightings);
setInterval(showAge, 200);
