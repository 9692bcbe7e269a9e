// Keeps a screen live. The server renders it, and this changes only the nodes that differ, so that the scroll position, the focus
// and whatever was typed or opened all stay.

const live = /** @type {HTMLElement} */ (document.getElementById("live"));
const offline = /** @type {HTMLElement} */ (document.getElementById("offline"));

/** These attributes stand for what the user has done, once the screen is there. */
const USERS_OWN = new Set(["open", "checked", "selected"]);

/**
 * Whether `old` may be changed into `next`, and need not be replaced.
 * @param {Node} old
 * @param {Node} next
 */
function corresponds(old, next) {
  return old.nodeName === next.nodeName && (!(old instanceof Element) || old.id === /** @type {Element} */ (next).id);
}

/**
 * @param {Node} old
 * @param {Node} next
 */
function update(old, next) {
  if (!(old instanceof Element && next instanceof Element)) {
    if (old.nodeValue !== next.nodeValue) old.nodeValue = next.nodeValue;
    return;
  }
  // A plan is never swapped under someone who may be about to approve it. The server refuses the old one.
  if (old.getAttribute("data-plan") !== next.getAttribute("data-plan")) {
    old.querySelector(".stale")?.removeAttribute("hidden");
    return;
  }
  if (old.isEqualNode(next)) return;
  for (const name of new Set([...old.getAttributeNames(), ...next.getAttributeNames()])) {
    const value = next.getAttribute(name);
    if (USERS_OWN.has(name) || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  updateChildren(old, next);
}

/**
 * @param {Element} old
 * @param {Element} next
 */
function updateChildren(old, next) {
  const ids = new Set([...next.children].map((child) => child.id));
  for (const child of [...old.children]) if (child.id && !ids.has(child.id)) child.remove();
  const byId = new Map([...old.children].filter((child) => child.id).map((child) => [child.id, child]));
  let place = old.firstChild;
  for (const wanted of [...next.childNodes]) {
    const known = wanted instanceof Element ? byId.get(wanted.id) : undefined;
    // Moving an element would take its focus away, so the text before it goes instead.
    while (known && place && place !== known && !(place instanceof Element && place.id)) {
      const surplus = place;
      place = place.nextSibling;
      surplus.remove();
    }
    const match = known ?? place;
    if (match && corresponds(match, wanted)) {
      if (match === place) place = place.nextSibling;
      else old.insertBefore(match, place);
      update(match, wanted);
    } else {
      old.insertBefore(wanted, place);
    }
  }
  while (place) {
    const surplus = place;
    place = place.nextSibling;
    surplus.remove();
  }
}

/** The reason that was being typed. Its field is gone while the cluster is down. */
let reason = "";

/** How long a plan's controls ignore the pointer after they have appeared or moved, in milliseconds. */
const SETTLING = 1000;

/** @param {Element} next */
function show(next) {
  const controls = () => [...live.querySelectorAll(".plan :is(button, input)")];
  const tops = new Map(controls().map((control) => [control, control.getBoundingClientRect().top]));
  const focused = document.activeElement;
  const field = () => /** @type {HTMLInputElement | null} */ (document.getElementById("reason"));
  reason = field()?.value ?? reason;
  update(live, next);
  const renewed = field();
  if (renewed && renewed.value !== reason) renewed.value = reason;
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
  // A click that was meant for one plan must not land on another that has just taken its place.
  for (const control of controls()) {
    if (tops.get(control) === control.getBoundingClientRect().top) continue;
    control.animate({ pointerEvents: ["none", "none"], opacity: [0.4, 1] }, SETTLING);
  }
}

let isFetching = false;
let isDue = false;

async function refresh() {
  isDue = true;
  if (isFetching) return;
  isFetching = true;
  while (isDue) {
    isDue = false;
    try {
      const answer = await fetch(location.href);
      const next = new DOMParser().parseFromString(await answer.text(), "text/html").getElementById("live");
      offline.hidden = next !== null;
      if (next) show(next);
    } catch {
      offline.hidden = false;
    }
  }
  isFetching = false;
}

/** @type {EventSource | undefined} */
let events;

/** A browser has only a few connections to one server, so a tab that nobody sees gives its own up. */
function listen() {
  events?.close();
  if (document.hidden || !live.dataset.events) return;
  events = new EventSource(live.dataset.events);
  events.addEventListener("message", () => live.dataset.events && void refresh());
  events.addEventListener("error", () => void refresh());
}

document.addEventListener("visibilitychange", listen);
listen();

/** @param {Event} event */
function applyFilter({ target }) {
  const filter = target instanceof Element && target.closest("#filter");
  if (!(filter instanceof HTMLFormElement)) return;
  const query = new URLSearchParams();
  for (const [name, value] of new FormData(filter)) if (typeof value === "string" && value) query.set(name, value);
  history.replaceState(null, "", `/?${query.toString()}`);
  void refresh();
}

document.addEventListener("input", applyFilter);
document.addEventListener("change", applyFilter);

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element && target.hasAttribute("data-renews"))) return;
  target.closest("[data-plan]")?.remove();
  void refresh();
});
