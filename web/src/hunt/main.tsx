import "@fontsource/lilita-one/latin-400.css";
import "@fontsource/nunito/latin-600.css";
import "@fontsource/nunito/latin-800.css";
import "./styles/base.css";
import "./styles/layout.css";
import "./styles/stage.css";
import "./styles/panels.css";
import "./styles/bag.css";
import "./styles/flow.css";
import { render } from "preact";
import { withBackoff } from "relica-client";
import { arrive, load, onVisibilityChange } from "./account";
import { complain } from "./state";
import { App } from "./ui/App";

const root = document.getElementById("app")!;

render(
  <p class="waiting" role="status">
    Opening the portal…
  </p>,
  root,
);
await load().catch(() => {
  render(
    <p class="waiting" role="status">
      The server is not answering. Trying again…
    </p>,
    root,
  );
  return withBackoff(load, { failures: 1 });
});
await arrive().catch(complain);
render(<App />, root);

addEventListener("hashchange", () => arrive().catch(complain));
document.addEventListener("visibilitychange", onVisibilityChange);
