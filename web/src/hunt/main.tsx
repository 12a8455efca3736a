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
import { ignoreDoubleClicks, withBackoff } from "relica-client";
import { followAccount, load } from "./account";
import { followAddress } from "./addresses";
import { reportPresence } from "./presence";
import { App } from "./ui/App";

const root = document.getElementById("app")!;

const wait = (text: string) =>
  render(
    <p class="waiting" role="status">
      {text}
    </p>,
    root,
  );

wait("Opening the portal…");
await load().catch(() => {
  wait("The server is not answering. Trying again…");
  return withBackoff(load, { failures: 1 });
});
ignoreDoubleClicks();
followAccount();
followAddress();
reportPresence();
render(<App />, root);
