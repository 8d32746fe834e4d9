// The top of the page: what the catalogue holds, what moved and what failed.
"use strict";

function drawSummary() {
  const name = REPORT.dest.split("/").at(-1) || REPORT.dest;
  document.title = `${name} · wellframed review`;
  Object.assign(byId("title"), { textContent: name, title: REPORT.dest });
  const time = new Date(REPORT.time).toLocaleString([], {
    dateStyle: "medium",
    timeStyle: "short",
  });
  Object.assign(byId("time"), { textContent: time, title: `Manifest ${REPORT.manifest}` });
  const [first, ...rest] = REPORT.lines;
  byId("lines").append(element("strong", {}, first), ` ${rest.join(" ")}`);
  byId("notes").append(...REPORT.notes.map((note) => element("p.problem", {}, note)));
  drawMoves();
  drawFailures();
}

function drawMoves() {
  for (const [name, { compared, moved, far }] of Object.entries(REPORT.comparison?.counts ?? {})) {
    byId("moves").append(
      element(
        "div",
        {},
        element("b", {}, name),
        element("meter", { max: compared, value: moved }),
        `${number(moved)} of ${number(compared)} moved, ${number(far)} far`,
      ),
    );
  }
}

function drawFailures() {
  const node = byId("failures");
  const total = REPORT.failures.reduce((sum, cause) => sum + cause.photos, 0);
  node.hidden = !total;
  node.firstChild.textContent = `${counted(total, "photo")} failed, from ${counted(REPORT.failures.length, "cause")}`;
  node.append(
    ...REPORT.failures.map(({ text, photos, examples }) =>
      element(
        "details",
        {},
        element("summary", {}, element("b", {}, number(photos)), ` ${text}`),
        element(
          "ul",
          {},
          examples.map(({ key, error }) =>
            element(
              "li",
              {},
              element("code", {}, key),
              error !== text && element("span.quiet", {}, ` ${error}`),
            ),
          ),
          photos > examples.length &&
            element("li.quiet", {}, `and ${number(photos - examples.length)} more`),
        ),
      ),
    ),
  );
}
