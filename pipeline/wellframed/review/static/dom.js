// The report's content, and the one way that text gets into the page.
"use strict";

const byId = (id) => document.getElementById(id);
const REPORT = JSON.parse(byId("content").textContent);

/** `name` is like "div.card". Strings among the children become text nodes, never markup. */
function element(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const [attribute, value] of Object.entries(attributes)) {
    if (attribute.startsWith("on")) node.addEventListener(attribute.slice(2), value);
    else node.setAttribute(attribute, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

const picture = (src, alt = "") => element("img", { loading: "lazy", draggable: false, alt, src });

function button(name, text, onclick, isDisabled = false) {
  return Object.assign(element("button", { name, onclick }, text), { disabled: isDisabled });
}

/** Lay a node over the box `inner` of a parent that shows the box `outer`. */
function place(node, inner, outer) {
  const percent = (length, whole) => `${(100 * length) / whole}%`;
  node.style.left = percent(inner[0] - outer[0], widthOf(outer));
  node.style.top = percent(inner[1] - outer[1], heightOf(outer));
  node.style.width = percent(widthOf(inner), widthOf(outer));
  node.style.height = percent(heightOf(inner), heightOf(outer));
  return node;
}

const number = (value) => value.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** In any case. macOS stores accents apart from their letters, and keyboards do not. */
function contains(text, part) {
  const plain = (one) => one.normalize("NFC").toLowerCase();
  return plain(text).includes(plain(part.trim()));
}
