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

/** Lay a node over the box `inner` of a parent that shows the box `outer`. */
function place(node, inner, outer) {
  const share = (length, whole) => `${(100 * length) / whole}%`;
  node.style.left = share(inner[0] - outer[0], widthOf(outer));
  node.style.top = share(inner[1] - outer[1], heightOf(outer));
  node.style.width = share(widthOf(inner), widthOf(outer));
  node.style.height = share(heightOf(inner), heightOf(outer));
  return node;
}

const number = (value) => value.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
