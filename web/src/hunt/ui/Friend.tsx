// The panel of someone who has followed a friend's link. Whatever they find, it offers a way to play.
import type { Hero } from "../api";
import { byId, catalog, type Zone } from "../catalog";
import { joinPortal } from "../hunting";
import { playAs, playOrCreate, startCreating } from "../screens";
import { hero, invitation, serverFeed } from "../state";
import { counted } from "../words";
import { SEATS, type World } from "../world";
import { Act } from "./Act";
import { HeroLabel, useHeroes } from "./Heroes";
import { Journal } from "./Panel";

export function FriendPanel() {
  const [world, asked] = [serverFeed.value?.world.value, invitation.value];
  return (
    <aside class="panel card">
      <div class="panel-body stack" tabIndex={0}>
        {world && asked ? (
          <>
            <h2>You are watching a hunt</h2>
            <JoinOffer world={world} roomId={asked.roomId} />
            <h3>Journal</h3>
            <Journal />
          </>
        ) : (
          <>
            <h2>{asked?.hasEnded ? "This hunt has ended" : "Finding your friend's hunt…"}</h2>
            {asked?.hasEnded && <p>Ask your friend for a new link, or invite them to a hunt of your own.</p>}
            <OwnHunt isPrimary={asked?.hasEnded} />
          </>
        )}
      </div>
    </aside>
  );
}

function OwnHunt({ isPrimary }: { isPrimary?: boolean }) {
  return (
    <button class={isPrimary ? "primary" : ""} onClick={playOrCreate}>
      {hero.value ? "Play my own hunt" : "Build a hero for my own hunt"}
    </button>
  );
}

function JoinOffer({ world, roomId }: { world: World; roomId: string }) {
  const heroes = useHeroes();
  const zone = byId(catalog.zones, world.zone);
  const free = SEATS.length - world.heroes.length;
  const isThere = ({ id }: Hero) => world.heroes.some((row) => row.id === id);
  const able = heroes.filter((each) => isThere(each) || (free && each.level >= zone.level));
  const takesNewHeroes = free > 0 && zone.level <= 1;
  const canJoin = able.length > 0 || takesNewHeroes;
  return (
    <>
      <p>{prospects(zone, free, canJoin)}</p>
      {able.map((each) => (
        <Candidate key={each.id} mine={each} roomId={roomId} isThere={isThere(each)} />
      ))}
      {takesNewHeroes && (
        <button class={able.length ? "" : "primary big"} onClick={() => startCreating(roomId)}>
          Build a hero and join
        </button>
      )}
      {(hero.value || !canJoin) && <OwnHunt isPrimary={!canJoin} />}
    </>
  );
}

function prospects(zone: Zone, free: number, canJoin: boolean): string {
  if (!free) return "Every seat is taken. You can watch until one comes free.";
  if (canJoin) return `This portal has ${counted(free, "free seat")}, and every companion raises the rewards.`;
  return `It takes a hero of level ${zone.level} to join in ${zone.name}. Start a hunt of your own and send your friend its link: their hero can come to you.`;
}

function Candidate({ mine, roomId, isThere }: { mine: Hero; roomId: string; isThere: boolean }) {
  const label = isThere ? "Play" : mine.roomId ? "Leave that hunt and join" : "Join";
  function join() {
    playAs(mine);
    return isThere || joinPortal(roomId);
  }
  return (
    <div class="entry candidate">
      <HeroLabel of={mine} />
      <Act class="primary" aria-label={`${label} as ${mine.name}`} run={join}>
        {label}
      </Act>
    </div>
  );
}
