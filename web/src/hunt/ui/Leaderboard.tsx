import { useEffect, useState } from "preact/hooks";
import { present } from "../art/props";
import { type Card, startGift } from "../gifts";
import { hero } from "../state";
import { Act } from "./Act";
import { HeroLine } from "./HeroLine";
import { inFull, moment, Pager, Picture, Problem } from "./parts";
import { query, useReading } from "./reading";

const PAGE_SIZE = 10;
/** The server ranks no more often than this. */
const REFRESH_MS = 10_000;

type Ranked = Card & { rank: number; xp: number };

interface Board {
  heroes: Ranked[];
  hero: Ranked | null;
  total: number;
  asOfMs: number | null;
}

export function Leaderboard() {
  const heroId = hero.value!.id;
  const [{ around, offset }, show] = useState({ around: false, offset: 0 });
  const [refreshes, setRefreshes] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => document.hidden || setRefreshes((n) => n + 1), REFRESH_MS);
    return () => clearInterval(timer);
  }, []);
  const path = `leaderboard?${query({ heroId, around, offset, limit: PAGE_SIZE })}`;
  const { reply: board, isStale, error, retry } = useReading<Board>(path, refreshes);
  const mine = board?.hero;
  return (
    <div class="stack">
      <div class="row spread">
        <h3>Most experienced</h3>
        <div class="row" role="group" aria-label="Show">
          {[false, true].map((near) => (
            <button
              class="small"
              aria-pressed={around === near}
              disabled={near && !mine}
              onClick={() => show({ around: near, offset: 0 })}
            >
              {near ? "Around me" : "Top"}
            </button>
          ))}
        </div>
      </div>
      <Problem error={error} retry={retry} />
      {board && (
        <>
          <p class="hint">
            {mine
              ? `You are number ${inFull(mine.rank)} of ${inFull(board.total)}.`
              : hero.value!.xp
                ? "Your hero is not in this ranking."
                : "Win some XP, and your hero will be in the next ranking."}
          </p>
          {!around && (
            <Pager
              name="Leaderboard pages"
              first={offset}
              shown={board.heroes.length}
              total={board.total}
              hasNext={offset + PAGE_SIZE < board.total}
              onTurn={(step) => show({ around, offset: offset + step * PAGE_SIZE })}
            />
          )}
          <ol class="board" aria-label="Leaderboard" aria-busy={isStale}>
            {board.heroes.map((line) => (
              <Standing key={line.id} line={line} isMine={line.id === heroId} />
            ))}
          </ol>
          <small>
            {board.asOfMs ? `Ranked at ${moment(board.asOfMs)}.` : "The first ranking is on its way."} The
            latest XP of a hunt that nobody is watching counts later.
          </small>
        </>
      )}
    </div>
  );
}

function Standing({ line, isMine }: { line: Ranked; isMine: boolean }) {
  return (
    <li class="entry" aria-current={isMine}>
      <b class="rank" data-rank={line.rank}>
        {inFull(line.rank)}
      </b>
      <HeroLine card={line} note={`${inFull(line.xp)} XP`} />
      {isMine ? (
        <b class="count">You</b>
      ) : (
        <Act class="quiet" aria-label={`Send a gift to ${line.name}`} run={() => startGift({ to: line })}>
          <Picture art={present} width={24} />
        </Act>
      )}
    </li>
  );
}
