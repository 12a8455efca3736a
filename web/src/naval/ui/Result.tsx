import { SIDE_COLOURS, type Outcome } from "../model";
import type { Session } from "../session";

export function Result({ session, outcome, leave }: { session: Session; outcome: Outcome; leave: () => void }) {
  const { winner, cause, damage } = outcome;
  const ships = session.shown.value?.ships ?? [];
  const ownSide = session.slots.value[session.me.value?.slot ?? ""]?.side;
  const verdict = winner === null ? "A draw" : `${session.rules.sides[winner]} fleet wins`;
  const isInvolved = winner !== null && ownSide !== undefined;
  return (
    <main class="screen">
      <section class="panel narrow result">
        <h1>{isInvolved ? (winner === ownSide ? "Victory" : "Defeat") : "Battle over"}</h1>
        <p role="status">{verdict}{cause === "nightfall" && ", on hull left at nightfall"}.</p>
        <table>
          <thead>
            <tr><th>Ship</th><th>Captain</th><th>Damage</th><th>Hull</th></tr>
          </thead>
          <tbody>
            {ships.toSorted((a, b) => damage[+b.slot] - damage[+a.slot]).map((ship) => (
              <tr>
                <td style={{ color: SIDE_COLOURS[ship.side] }}>{ship.name}</td>
                <td><bdi>{session.captainOf(ship.slot)?.name ?? "NPC"}</bdi></td>
                <td>{damage[+ship.slot]}</td>
                <td>{ship.struck ? "Struck" : `${Math.ceil(ship.hull * 100)}%`}</td>
              </tr>
            ))}
          </tbody>
        </table>
        <button class="primary" onClick={leave}>New battle</button>
      </section>
    </main>
  );
}
