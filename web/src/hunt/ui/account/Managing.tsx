// What a guest or a member can do with the account that they are in.
import { useEffect, useState } from "preact/hooks";
import { type AccountDetails, withBackoff } from "relica-client";
import { relica } from "../../../relica";
import { tell, user } from "../../state";
import { Form, Link, PasswordField, providerName, type ViewProps } from "./Form";

const { account } = relica;

/** Until the server has said, an account with an email is taken to have a password. */
function useDetails(): Pick<AccountDetails, "hasPassword" | "providers"> {
  const [details, setDetails] = useState({ hasPassword: Boolean(user.value?.email), providers: [] as string[] });
  useEffect(() => {
    const closing = new AbortController();
    withBackoff(() => account.details(), { signal: closing.signal }).then(setDetails, () => {});
    return () => closing.abort();
  }, []);
  return details;
}

export function Overview({ onView }: ViewProps) {
  const { hasPassword, providers } = useDetails();
  const { anonymous, email, name } = user.value ?? {};
  return (
    <>
      {anonymous ? (
        <>
          <p>You are playing as a guest. Only this browser can reach your heroes.</p>
          <button class="primary big" onClick={() => onView("register")}>
            Register to keep them
          </button>
          <button onClick={() => onView("signIn")}>Sign in to another account</button>
        </>
      ) : (
        <p>
          Signed in as <bdi>{email ?? name ?? "a member"}</bdi>
          {providers.length > 0 && `, with ${providers.map(providerName).join(" and ")}`}.
        </p>
      )}
      {hasPassword && <button onClick={() => onView("password")}>Change password</button>}
      <button onClick={() => onView("signOut")}>Sign out</button>
      <div class="row links">
        <Link to={() => onView("deleteAccount")}>Delete account</Link>
      </div>
    </>
  );
}

export function ChangePassword({ email, onView, onClose }: ViewProps) {
  const change = async ({ password, newPassword }: Record<string, string>) => {
    await account.changePassword(password, newPassword);
    onClose();
    tell("Your password is changed.");
  };
  return (
    <>
      <Form does="Change password" run={change}>
        {/* It tells a password manager whose password this is. */}
        <input hidden autocomplete="username" value={email} />
        <PasswordField label="Current password" autofocus />
        <PasswordField label="New password" name="newPassword" isNew />
        <small>Use at least 6 characters. Your other devices will be signed out.</small>
      </Form>
      <div class="row links">
        <Link to={() => onView("forgot")}>I forgot my password</Link>
      </div>
    </>
  );
}

export function SignOut({ onView, onClose }: ViewProps) {
  const signOut = async ({ everywhere }: Record<string, string>) => {
    const ending = account.signOut({ everywhere: Boolean(everywhere) });
    if (everywhere) await ending; // This browser alone is signed out at once, however slow the server is.
    onClose();
    tell("Signed out.");
  };
  if (user.value?.anonymous)
    return (
      <>
        <p class="error">A guest cannot sign in again. Your heroes will be lost for good.</p>
        <button class="primary big" onClick={() => onView("register")}>
          Register to keep them
        </button>
        <Form does="Sign out and lose them" isDangerous run={signOut} />
      </>
    );
  return (
    <Form does="Sign out" run={signOut}>
      <p class="hint">Your heroes hunt on, and will be here when you sign in again.</p>
      <label class="tick">
        <input type="checkbox" name="everywhere" /> On all my devices
      </label>
    </Form>
  );
}

export function DeleteAccount({ onView, onClose }: ViewProps) {
  const { hasPassword } = useDetails();
  const remove = async ({ password }: Record<string, string>) => {
    await account.delete(password);
    onClose();
    tell("Your account has been deleted.");
  };
  return (
    <>
      <p class="error">All your heroes go with it, and their gold and gear. This cannot be undone.</p>
      <button onClick={() => onView("account")}>Keep my account</button>
      <Form does="Delete for good" isDangerous run={remove}>
        {hasPassword && <PasswordField />}
      </Form>
    </>
  );
}
