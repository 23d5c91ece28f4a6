// The browser's notifications of new requests.
import type { Approval } from "../api/types";
import { spellOut } from "../text/invisible";
import { go, link } from "./route";
import { Store } from "./store";

const WORKER = "./notifier.js";

interface TrustedTypes {
  createPolicy(
    name: string,
    rules: { createScriptURL: () => string },
  ): { createScriptURL(url: string): string };
}

export const permission = new Store("Notification" in window ? Notification.permission : undefined);

export async function askPermission() {
  permission.set(await Notification.requestPermission());
}

export const describeRequest = ({ caller, tool, server }: Approval) =>
  spellOut(`${caller} wants to call ${tool} on ${server}`);

let worker: Promise<ServiceWorkerRegistration> | undefined;

async function startWorker() {
  const { trustedTypes } = window as { trustedTypes?: TrustedTypes };
  const policy = trustedTypes?.createPolicy("callgate", { createScriptURL: () => WORKER });
  await navigator.serviceWorker.register(policy?.createScriptURL(WORKER) ?? WORKER);
  return navigator.serviceWorker.ready;
}

export function notify(request: Approval) {
  if (!("Notification" in window) || Notification.permission !== "granted") return;
  const title = "A call needs approval";
  const href = link("approvals", request.id);
  const options = { body: describeRequest(request), tag: request.id, data: href };
  try {
    const notification = new Notification(title, options);
    notification.onclick = () => {
      focus();
      go(href);
      notification.close();
    };
  } catch {
    // Chrome on Android notifies only through a service worker.
    worker ??= startWorker();
    worker.then((registration) => registration.showNotification(title, options)).catch(console.warn);
  }
}
