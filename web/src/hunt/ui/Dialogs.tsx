import type { FunctionComponent } from "preact";
import type { Away } from "../api";
import * as props from "../art/props";
import { dismissAway } from "../presence";
import { accountView, away, type DIALOGS, dialog, hero, myRow, question } from "../state";
import { counted, duration, figure } from "../words";
import { AccountDialog } from "./account/AccountDialog";
import { Gifts } from "./Gifts";
import { Give } from "./Give";
import { Heroes } from "./Heroes";
import { Invite } from "./Invite";
import { ItemIcon, toneOf } from "./Items";
import { Modal, Picture } from "./parts";
import { Sale } from "./Sale";

const BODIES: Record<(typeof DIALOGS)[number], FunctionComponent> = {
  heroes: Heroes,
  invite: Invite,
  sale: Sale,
  gifts: Gifts,
  give: Give,
};

export function Dialogs() {
  const Body = dialog.value && BODIES[dialog.value];
  return (
    <>
      {Body && <Body />}
      {accountView.value && (
        <AccountDialog
          view={accountView.value}
          onView={(view) => (accountView.value = view)}
          onClose={() => (accountView.value = null)}
        />
      )}
      {away.value && <WhileAway summary={away.value} />}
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
          <button onClick={() => answer(false)}>Cancel</button>
          <button class="danger" onClick={() => answer(true)}>
            {yes}
          </button>
        </div>
      </div>
    </Modal>
  );
}

function WhileAway({ summary }: { summary: Away }) {
  const { awayMs, gold, xp, levels, items, deaths, best } = summary;
  const gains = [
    [props.coin, gold, "gold"],
    [props.spark("#b98cff"), xp, "XP"],
    [props.star, levels, levels === 1 ? "level" : "levels"],
    [props.chest, items, items === 1 ? "item" : "items"],
  ] as const;
  return (
    <Modal title="While you were away" onClose={dismissAway}>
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
