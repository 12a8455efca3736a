import { Failure } from "./failure.js";

const CHECK_MS = 200;

/** What the server's page in a pop-up tells its opener. Unlike the SDK's, it believes no other window. */
export function askInPopup<Answer>(url: URL): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const popup = open(url, "_blank", "popup,width=480,height=720");
    if (!popup) throw new Failure("popup_blocked", "allow pop-ups for this page, and try again", 400);
    let wasClosed = false;
    const timer = setInterval(() => {
      // One check later, since its last message may still be on the way.
      if (wasClosed) finish(() => reject(new Failure("popup_closed", "the sign-in was not finished", 400)));
      wasClosed = popup.closed;
    }, CHECK_MS);

    function hear({ source, origin, data }: MessageEvent): void {
      if (source !== popup || origin !== url.origin || !(data?.token || data?.error)) return;
      finish(() => (data.error ? reject(new Failure(data.error, data.reason, 400)) : resolve(data)));
    }

    function finish(settle: () => void): void {
      clearInterval(timer);
      removeEventListener("message", hear);
      popup!.close();
      settle();
    }

    addEventListener("message", hear);
  });
}
