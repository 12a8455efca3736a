import { signal } from "@preact/signals";
import { relica } from "../../relica";
import { notice } from "../state";

const { pending } = relica;
const waiting = signal({ isSlow: false, canCancel: false });
pending.on("change", () => (waiting.value = { isSlow: pending.isSlow, canCancel: pending.canCancel }));

/** The open modal dialogs, from the bottom. Only what is inside the top one can be read or pressed. */
export const modals = signal<string[]>([]);

/** Shows only if `modal` is the top dialog, or if it is left out and none is open. */
export function Notices({ modal }: { modal?: string }) {
  if (modals.value.at(-1) !== modal) return null;
  const [shown, { isSlow, canCancel }] = [notice.value, waiting.value];
  const dismiss = () => (notice.value = null);
  return (
    <div class="notices" role="status">
      {isSlow && (
        <p class="notice slow">
          The server is slow to answer…
          {canCancel && <button onClick={() => pending.cancel()}>Stop waiting</button>}
        </p>
      )}
      {shown && (
        <p class={shown.bad ? "notice bad" : "notice"}>
          {shown.text}
          {shown.retry && (
            <span class="row">
              <button onClick={() => (dismiss(), shown.retry!())}>Try again</button>
              <button class="quiet" onClick={dismiss}>
                Not now
              </button>
            </span>
          )}
        </p>
      )}
    </div>
  );
}
