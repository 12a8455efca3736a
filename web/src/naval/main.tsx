import "@fontsource/lilita-one/latin-400.css";
import "@fontsource/nunito/latin-600.css";
import "@fontsource/nunito/latin-800.css";
import "./ui/panels.css";
import "./ui/hud.css";

import { render } from "preact";
import { withBackoff } from "relica-client";

import { relica } from "../relica";
import { Scene } from "./draw/scene";
import type { Rules } from "./model";
import { App, followAddress, session } from "./ui/App";
import { countPicture } from "./ui/Fps";

const rules = await withBackoff(() => relica.get<Rules>("/api/naval"));
const scene = new Scene(document.querySelector("canvas")!, rules);

function draw(nowMs: number): void {
  requestAnimationFrame(draw);
  scene.draw(session.value, nowMs);
  countPicture(session.value, nowMs);
}

followAddress(rules);
addEventListener("popstate", () => followAddress(rules));
render(<App rules={rules} />, document.querySelector("#app")!);
requestAnimationFrame(draw);
