// The ways into an account.
import { useEffect, useState } from "preact/hooks";
import type { Failure, User } from "relica-client";
import { GuestWarning, hasGuestHeroes } from "../../../guest-warning";
import { relica } from "../../../relica";
import { confirm, tell, user } from "../../state";
import { useAction } from "../Act";
import { Problem } from "../parts";
import { EmailField, Form, Link, PasswordField, providerName, type ViewProps } from "./Form";

const { account } = relica;

/** If the server cannot say whether there are heroes, it asks. */
async function mayLeaveGuest(): Promise<boolean> {
  if (!(await hasGuestHeroes().catch(() => true))) return true;
  return confirm({
    title: "Leave your guest heroes?",
    text: "They do not come with you to the other account, and there is no way back to them.",
    yes: "Leave them for good",
  });
}

function welcome(who: User, onClose: () => void): void {
  if (who.anonymous) return; // The guest has chosen to stay.
  onClose();
  tell(who.email ? `Signed in as ${who.email}.` : "Signed in.");
}

export function SignIn(props: ViewProps) {
  const { email, onView, onClose } = props;
  const [ban, setBan] = useState<string>();
  // A ban that came while the page was closed was no loss to it.
  useEffect(() => void account.recall().catch(({ reason, message }: Failure) => reason === "banned" && setBan(message)), []);
  const signIn = async ({ password }: Record<string, string>) => {
    setBan("");
    welcome(await account.signIn(email, password, { mayLeaveGuest }), onClose);
  };
  const why = ban ?? (user.value || account.loss?.why === "elsewhere" ? "" : account.loss?.message);
  return (
    <>
      <Problem error={why} />
      <GuestWarning class="error" />
      <Form does="Sign in" run={signIn}>
        <EmailField {...props} />
        <PasswordField autofocus={Boolean(email)} />
      </Form>
      <Providers {...props} />
      <div class="row links">
        <Link to={() => onView("forgot")}>I forgot my password</Link>
        <Link to={() => onView("register")}>I need an account</Link>
      </div>
    </>
  );
}

export function Register(props: ViewProps) {
  const { email, methods, onView, onClose } = props;
  const register = async ({ password }: Record<string, string>) => {
    await account.register(email, password);
    onClose();
    tell("Registered. Your heroes now follow you to any browser.");
  };
  return (
    <>
      <p class="hint">An account keeps your heroes safe, and lets you play them anywhere.</p>
      <Form does="Register" run={register}>
        <EmailField {...props} />
        <PasswordField isNew autofocus={Boolean(email)} />
        <small>
          Use at least 6 characters.
          {methods?.mail === false && " Keep it safe: this server cannot reset a password."}
        </small>
      </Form>
      <Providers {...props} />
      <div class="row links">
        <Link to={() => onView("signIn")}>I have an account</Link>
      </div>
    </>
  );
}

function Providers({ methods, onClose }: ViewProps) {
  const { run, error } = useAction(async (provider: string) =>
    welcome(await account.signInWith(provider, { mayLeaveGuest }), onClose),
  );
  return (
    <>
      {methods?.providers.map((provider) => (
        <button key={provider} onClick={() => run(provider)}>
          Continue with {providerName(provider)}
        </button>
      ))}
      <Problem error={error} />
    </>
  );
}

export function ForgotPassword(props: ViewProps) {
  const { email, methods, onView } = props;
  const [sentTo, setSentTo] = useState("");
  const send = async () => {
    await account.sendPasswordReset(email);
    setSentTo(email);
  };
  const isMember = user.value && !user.value.anonymous;
  return (
    <>
      {methods?.mail === false ? (
        <p>This server sends no mail, so it cannot send you a link. Ask whoever runs it for help.</p>
      ) : sentTo ? (
        <p role="status">
          If <b>{sentTo}</b> has an account, a link is on its way. Open it within 30 minutes to choose a new password, and
          then sign in here.
        </p>
      ) : (
        <Form does="Send the link" run={send}>
          <p class="hint">You will get a link with which to choose a new one.</p>
          <EmailField {...props} />
        </Form>
      )}
      <div class="row links">
        <Link to={() => onView(isMember ? "account" : "signIn")}>Back to {isMember ? "your account" : "sign in"}</Link>
        {sentTo && <Link to={() => setSentTo("")}>No mail came</Link>}
      </div>
    </>
  );
}
