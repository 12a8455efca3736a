/** Where the browser forbids storage, a page still plays and only forgets. */
function open(name: "localStorage" | "sessionStorage"): Record<string, string | undefined> {
  try {
    return globalThis[name] ?? {};
  } catch {
    return {};
  }
}

export const browserStorage = open("localStorage");
export const tabStorage = open("sessionStorage");
