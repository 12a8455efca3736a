/** Who is playing, as the page shows it. */

import { signal } from "@preact/signals";

import { relica } from "../relica";

export const user = signal(relica.account.user);
relica.account.on("change", (changed) => (user.value = changed));
