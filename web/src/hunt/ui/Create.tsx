import { useState } from "preact/hooks";
import { createHero } from "../account";
import { heroFigure } from "../art/heroes";
import { byId, catalog } from "../catalog";
import { chosenClass } from "../state";
import { useAction } from "./Act";
import { Picture, Problem, submitting } from "./parts";
import { Skills } from "./Talents";

const NAMES = [
  "Wren",
  "Tamsin",
  "Corvin",
  "Odile",
  "Bram",
  "Isaude",
  "Fenn",
  "Halvard",
  "Mirel",
  "Quill",
];

export function Create() {
  const [suggestion] = useState(() => NAMES[Math.floor(Math.random() * NAMES.length)]);
  const { run, pending, error } = useAction((name: string) => createHero(name.trim() || suggestion));
  return (
    <form class="panel card" onSubmit={submitting(({ name }) => run(name))}>
      <div class="panel-body stack">
        <h2>Build your hero</h2>
        <div class="classes" role="radiogroup" aria-label="Class">
          {catalog.classes.map((heroClass) => (
            <label key={heroClass.id} style={{ "--tone": heroClass.colour }}>
              <input
                type="radio"
                name="class"
                checked={heroClass.id === chosenClass.value}
                onChange={() => (chosenClass.value = heroClass.id)}
              />
              <Picture art={heroFigure(heroClass)} width={104} />
              {heroClass.name}
            </label>
          ))}
        </div>
        <p class="blurb">{byId(catalog.classes, chosenClass.value).blurb}</p>
        <label class="field">
          Name
          <input name="name" placeholder={suggestion} autocomplete="off" />
        </label>
        <Problem error={error} />
        <button class="primary big" aria-busy={pending}>
          Create hero
        </button>
      </div>
    </form>
  );
}

export function ClassSummary() {
  const heroClass = byId(catalog.classes, chosenClass.value);
  return (
    <div class="town card class-summary">
      <h2>The {heroClass.name}</h2>
      <Skills heroClass={heroClass} level={1} />
    </div>
  );
}
