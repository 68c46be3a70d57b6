/** Starts the page, and shows the view that its address names. */

import { call } from "./common/api.js";
import { part } from "./common/dom.js";
import { attempt } from "./common/messages.js";
import { Store } from "./design/store.js";
import { setUpDesign } from "./design/view.js";
import { Feed } from "./explore/feed.js";
import { inspector } from "./explore/inspector.js";
import { Explore } from "./explore/view.js";
import { Try } from "./try/view.js";

const VIEWS = ["design", "try", "explore"];

async function start() {
  /** @type {import("./types.js").About} */
  const about = await call("about");
  part("folder").textContent = part("folder").title = about.folder;
  const [store, feed] = [new Store(about.folder), new Feed()];
  const opener = setUpDesign(store, about.tasks);
  const trial = new Try(store, feed, about);
  const explore = new Explore(
    feed,
    inspector((opened) => opener.take(opened)),
  );

  const showView = () => {
    const shown = VIEWS.find((view) => location.hash.startsWith(`#${view}`)) ?? VIEWS[0];
    for (const view of VIEWS) {
      part(view).hidden = view !== shown;
      part(`to-${view}`).ariaCurrent = String(view === shown);
    }
    if (shown === "try") trial.enter();
    else trial.leave();
    if (feed.runs.length) explore.show();
    feed.refresh();
  };
  addEventListener("hashchange", () => {
    part("toasts").replaceChildren();
    showView();
  });
  showView();
}

attempt(start);
