import { useState } from "preact/hooks";
import { linkTo } from "../addresses";
import { huntIn, travelling } from "../hunting";
import { closeDialog, hero, serverFeed, tell } from "../state";
import { counted } from "../words";
import { SEATS } from "../world";
import { Act } from "./Act";
import { Modal } from "./parts";

export function Invite() {
  return (
    <Modal title="Invite a friend" onClose={closeDialog}>
      <div class="stack">
        <Offer />
      </div>
    </Modal>
  );
}

function Offer() {
  const [sharesAnyway, setSharesAnyway] = useState(false);
  const [seated, mine] = [serverFeed.value, hero.value];
  const world = seated?.world.value;
  if (travelling.value || (mine?.roomId && !world)) return <p role="status">Opening the portal…</p>;
  if (!seated || !world) return <p>Start a hunt, and then friends can join it.</p>;
  const free = SEATS.length - world.heroes.length;
  if (mine?.private || sharesAnyway) {
    const seats = mine?.private
      ? `This portal is private, and keeps ${counted(free, "seat")} for those who have this link.`
      : "Anyone with this link can watch your hunt, or join it while a seat is free.";
    return (
      <>
        <p class="hint">{free ? seats : "Every seat is taken. Anyone with this link can watch."}</p>
        <Link link={linkTo(seated.roomId)} />
      </>
    );
  }
  return (
    <>
      <p>
        {free ? "Strangers may fill this portal before your friend comes." : "This portal is full."} A
        private one keeps its seats for those who have your link. Your hero takes everything along
        {world.heroes.length > 1 && ", but leaves this party"}.
      </p>
      <Act class="primary" run={() => huntIn(world.zone, true)}>
        Move to a private portal
      </Act>
      <button class="quiet" onClick={() => setSharesAnyway(true)}>
        Share this one anyway
      </button>
    </>
  );
}

function Link({ link }: { link: string }) {
  const copy = () =>
    navigator.clipboard.writeText(link).then(
      () => tell("Link copied."),
      () => tell("This browser did not allow that. Select the link, and copy it.", true),
    );
  return (
    <>
      <label class="field">
        Link
        <input readOnly value={link} onFocus={(event) => event.currentTarget.select()} />
      </label>
      {isSecureContext && (
        <button class="primary big" onClick={copy}>
          Copy link
        </button>
      )}
    </>
  );
}
