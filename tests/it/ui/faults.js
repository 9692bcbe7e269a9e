// Finds what makes a screen hard to use. The test runs this in the browser.
/* exported faults */

/** @param {string} colour */
function luminance(colour) {
  const [red, green, blue] = (colour.match(/[\d.]+/g) ?? []).map((part) => {
    const share = Number(part) / 255;
    return share <= 0.04045 ? share / 12.92 : ((share + 0.055) / 1.055) ** 2.4;
  });
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

/** @param {Element} element */
function background(element) {
  const colour = getComputedStyle(element).backgroundColor;
  return colour === "rgba(0, 0, 0, 0)" && element.parentElement ? background(element.parentElement) : colour;
}

function faults() {
  const found = new Set();
  if (document.documentElement.scrollWidth > window.innerWidth) found.add("the page is wider than the window");
  for (const element of document.querySelectorAll("body *")) {
    if (!element.checkVisibility()) continue;
    const name = `${element.tagName}.${element.className}`;
    if ([...element.childNodes].some((node) => node instanceof Text && node.data.trim())) {
      const [dark, light] = [getComputedStyle(element).color, background(element)].map(luminance).sort((a, b) => a - b);
      if ((light + 0.05) / (dark + 0.05) < 4.5) found.add(`${name} has too little contrast`);
    }
    const hasName = element.closest("label") || element.ariaLabel || element.textContent.trim();
    if (element.matches("a, button, input, select") && !hasName) found.add(`${name} has no name`);
  }
  return [...found];
}
