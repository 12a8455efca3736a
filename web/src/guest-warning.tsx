import { useEffect, useState } from "preact/hooks";

import { relica } from "./relica";

/** Whether signing in would leave heroes of the hunt with no way back to them. */
export async function hasGuestHeroes(): Promise<boolean> {
  if (!(await relica.account.recall())?.anonymous) return false;
  return (await relica.get<unknown[]>("/api/heroes")).length > 0;
}

/** For a sign-in form. It asks as it appears, since another tab may have made the heroes. */
export function GuestWarning({ class: className }: { class: string }) {
  const [atRisk, setAtRisk] = useState(false);
  // A server without the hunt has no heroes, and one that is down signs nobody in.
  useEffect(() => void hasGuestHeroes().then(setAtRisk, () => {}), []);
  if (!atRisk) return null;
  return (
    <p class={className} role="alert">
      Your guest heroes in The Hunt will be left behind. Create an account to keep them.
    </p>
  );
}
