import type { FunctionComponent } from "preact";
import { useEffect, useState } from "preact/hooks";
import { GuestWarning } from "../../guest-warning";
import { relica } from "../../relica";
import { listHeroes, playAs, register, signIn, signOut, startCreating } from "../account";
import type { Away, Hero } from "../api";
import { heroFace } from "../art/heroes";
import * as props from "../art/props";
import { byId, catalog } from "../catalog";
import { linkTo, markSeen, showLanding } from "../hunting";
import { attempt, away, closeDialog, type DIALOGS, dialog, hero, myRow, question, serverFeed, user } from "../state";
import { counted, duration, explain, figure } from "../words";
import { Act } from "./Act";
import { Gifts } from "./Gifts";
import { Give } from "./Give";
import { ItemIcon, toneOf } from "./Items";
import { Modal, Picture, submitting } from "./parts";
import { Sale } from "./Sale";

/** A phone has no room for the logo, which is the other way there. */
function toTitle(): void {
  closeDialog();
  showLanding();
}

const BODIES: Record<(typeof DIALOGS)[number], FunctionComponent> = {
  signIn: () => <Credentials isNew={false} />,
  register: () => <Credentials isNew />,
  heroes: Heroes,
  sale: Sale,
  gifts: Gifts,
  give: Give,
  invite: () => serverFeed.value && <Invite link={linkTo(serverFeed.value.roomId)} />,
};

export function Dialogs() {
  const Body = dialog.value && BODIES[dialog.value];
  return (
    <>
      {away.value ? <WhileAway summary={away.value} /> : Body && <Body />}
      {question.value && <Question {...question.value} />}
    </>
  );
}

function Question({ title, text, yes, answer }: NonNullable<typeof question.value>) {
  return (
    <Modal title={title} onClose={() => answer(false)}>
      <div class="stack">
        <p>{text}</p>
        <div class="row spread">
          <Act run={() => answer(false)}>Cancel</Act>
          <Act class="danger" run={() => answer(true)}>
            {yes}
          </Act>
        </div>
      </div>
    </Modal>
  );
}

function Credentials({ isNew }: { isNew: boolean }) {
  const [error, setError] = useState("");
  const title = isNew ? "Register" : "Sign in";
  const send = submitting(({ email, password }) =>
    attempt(
      () => (isNew ? register : signIn)(email, password),
      (cause) => setError(explain(cause)),
    ),
  );
  const [mailed, setMailed] = useState(false);
  const askForLink = (form: HTMLFormElement) =>
    attempt(
      async () => {
        await relica.client.auth.sendPasswordResetEmail(String(new FormData(form).get("email")));
        setError("");
        setMailed(true);
      },
      (cause) => setError(explain(cause)),
    );
  return (
    <Modal title={title} onClose={closeDialog}>
      <form class="stack" onSubmit={send}>
        {isNew && (
          <p class="hint">An account keeps your heroes safe, and lets you play them anywhere.</p>
        )}
        {!isNew && <GuestWarning class="error" />}
        <label class="field">
          Email
          <input
            name="email"
            inputMode="email"
            autocomplete="email"
            autocapitalize="none"
            required
          />
        </label>
        <label class="field">
          Password
          <input
            name="password"
            type="password"
            autocomplete={isNew ? "new-password" : "current-password"}
            required
          />
        </label>
        {error && (
          <p class="error" role="alert">
            {error}
          </p>
        )}
        {mailed && !error && (
          <p class="hint" role="status">
            If that email has an account, a link to reset its password is on its way.
          </p>
        )}
        <button class="primary big">{title}</button>
        {!isNew && (
          <button type="button" class="quiet" onClick={(click) => askForLink(click.currentTarget.form!)}>
            I forgot my password
          </button>
        )}
        <button
          type="button"
          class="quiet"
          onClick={() => (dialog.value = isNew ? "signIn" : "register")}
        >
          {isNew ? "I have an account" : "I need an account"}
        </button>
      </form>
    </Modal>
  );
}

function Heroes() {
  const [heroes, setHeroes] = useState<Hero[]>([]);
  const [error, setError] = useState("");
  useEffect(() => void listHeroes().then(setHeroes, (cause) => setError(explain(cause))), []);
  return (
    <Modal title="Your heroes" onClose={closeDialog}>
      <div class="stack">
        {error && (
          <p class="error" role="alert">
            {error}
          </p>
        )}
        {heroes.map((each) => {
          const heroClass = byId(catalog.classes, each.class);
          return (
            <button
              key={each.id}
              class="entry"
              style={{ "--tone": heroClass.colour }}
              aria-pressed={each.id === hero.value?.id}
              onClick={() => attempt(() => playAs(each))}
            >
              <Picture class="face" art={heroFace(heroClass)} width={40} />
              <div>
                <bdi>{each.name}</bdi>
                <small>
                  Level {each.level} {heroClass.name},{" "}
                  {each.status === "town" ? "in town" : each.status}
                </small>
              </div>
            </button>
          );
        })}
        <button class="primary" onClick={startCreating}>
          New hero
        </button>
        {user.value?.anonymous ? (
          <button onClick={() => (dialog.value = "register")}>Register to keep them</button>
        ) : (
          <button class="quiet" onClick={() => attempt(signOut)}>
            Sign out of {user.value?.email}
          </button>
        )}
        <button class="quiet" onClick={toTitle}>
          Back to the title
        </button>
      </div>
    </Modal>
  );
}

function Invite({ link }: { link: string }) {
  const [copied, setCopied] = useState(false);
  const copy = () => navigator.clipboard.writeText(link).then(() => setCopied(true));
  return (
    <Modal title="Invite a friend" onClose={closeDialog}>
      <div class="stack">
        <p class="hint">
          Anyone with this link can watch your hunt, or join it while a seat is free.
        </p>
        <label class="field">
          Link
          <input readOnly value={link} onFocus={(event) => event.currentTarget.select()} />
        </label>
        {isSecureContext && (
          <button class="primary big" onClick={copy}>
            {copied ? "Copied" : "Copy link"}
          </button>
        )}
      </div>
    </Modal>
  );
}

function WhileAway({ summary }: { summary: Away }) {
  const { awayMs, gold, xp, levels, items, deaths, best } = summary;
  const dismiss = () => {
    away.value = null;
    markSeen();
  };
  const gains = [
    [props.coin, gold, "gold"],
    [props.spark("#b98cff"), xp, "XP"],
    [props.star, levels, levels === 1 ? "level" : "levels"],
    [props.chest, items, items === 1 ? "item" : "items"],
  ] as const;
  return (
    <Modal title="While you were away" onClose={dismiss}>
      <form method="dialog" class="stack">
        <p class="hint">
          You were gone for {duration(awayMs)}. <bdi>{hero.value?.name}</bdi> kept hunting
          {deaths > 0 && `, and fell ${counted(deaths, "time")}`}.
          {myRow.value?.status === "camped" &&
            !myRow.value.auto &&
            " Your hero is now in camp, waiting for your word."}
        </p>
        <ul class="gains">
          {gains.map(([art, amount, name]) => (
            <li key={name}>
              <Picture art={art} width={36} />
              <b>+{figure(amount)}</b> {name}
            </li>
          ))}
        </ul>
        {best.length > 0 && <h3>Best finds</h3>}
        <ul class="finds">
          {best.map((item) => (
            <li key={item.id} style={toneOf(item)}>
              <span class="tile">
                <ItemIcon item={item} />
              </span>
              {item.name}
            </li>
          ))}
        </ul>
        <button class="primary big">Carry on</button>
      </form>
    </Modal>
  );
}
