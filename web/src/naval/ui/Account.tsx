/** Signing in is what gives a captain a name. Without it, one is a numbered guest. */

import { useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";

import { GuestWarning } from "../../guest-warning";
import { relica } from "../../relica";
import { user } from "../account";

const { account } = relica;

export function Account() {
  const dialog = useRef<HTMLDialogElement>(null);
  const [isOpen, isNew, problem] = [useSignal(false), useSignal(false), useSignal("")];
  useEffect(() => void account.recall().catch((error) => (problem.value = error.message)), []);
  if (user.value?.email) {
    return (
      <p class="account">
        <span>Signed in as <bdi>{user.value.name ?? user.value.email}</bdi></span>
        <button onClick={() => account.signOut()}>Sign out</button>
      </p>
    );
  }

  function open() {
    isOpen.value = true;
    dialog.current!.showModal();
  }

  function submit(event: SubmitEvent) {
    event.preventDefault();
    const { email, password, name } = Object.fromEntries(new FormData(event.target as HTMLFormElement));
    const [address, secret] = [String(email), String(password)];
    const attempt = isNew.value ? account.register(address, secret, String(name)) : account.signIn(address, secret);
    attempt.catch((error) => (problem.value = error.message));
  }

  return (
    <div class="account">
      <button onClick={open}>Sign in</button>
      <dialog class="panel narrow" ref={dialog} onClose={() => (isOpen.value = false)}>
        <form onSubmit={submit}>
          <h2>{isNew.value ? "New captain" : "Sign in"}</h2>
          {isOpen.value && !isNew.value && <GuestWarning class="problem" />}
          {isNew.value && <input name="name" placeholder="Name" aria-label="Name" maxLength={32} required />}
          <input name="email" type="email" placeholder="Email" aria-label="Email" required />
          <input name="password" type="password" placeholder="Password" aria-label="Password" required />
          <p class="problem" role="alert">{problem}</p>
          <button class="primary">{isNew.value ? "Create account" : "Go aboard"}</button>
          <button type="button" onClick={() => (isNew.value = !isNew.value)}>
            {isNew.value ? "I have an account" : "I am new here"}
          </button>
          <button type="button" onClick={() => dialog.current!.close()}>Stay a guest</button>
        </form>
      </dialog>
    </div>
  );
}
