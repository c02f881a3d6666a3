// The way to the server. Addresses are relative, so they carry the token of the page's own.
import { byId } from "./dom.js";

const HEARTBEAT_MS = 2000;
/** A tunnel that has stalled never refuses a request. */
const PATIENCE_MS = 10_000;
const GONE =
  "The server is gone. Check that tracta is still running, and the SSH tunnel if there is one. " +
  "If tracta was started again, open the new address that it printed.";

/** @param {string} text Empty takes the banner away. */
export function showBanner(text) {
  const banner = byId("banner");
  banner.textContent = text;
  banner.hidden = text === "";
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Aborting `signal` closes the connection, which makes the server drop the work.
 * @param {string} route
 * @param {Blob | object} [body] Anything but a blob goes as JSON.
 * @param {AbortSignal} [signal]
 */
export async function ask(route, body, signal) {
  const content = body && { method: "POST", body: body instanceof Blob ? body : JSON.stringify(body) };
  const response = await fetch(route, { ...content, signal }).catch((error) => {
    throw signal?.aborted ? error : new Error("The server did not answer.");
  });
  if (!response.ok) throw new Error((await response.text()).trim());
  return response;
}

/**
 * Shows a banner for as long as the server does not answer.
 * @param {() => void} onReturn
 */
export async function watchServer(onReturn) {
  for (let wasThere = true; ; ) {
    await new Promise((wake) => setTimeout(wake, HEARTBEAT_MS));
    const patience = new AbortController();
    setTimeout(() => patience.abort(), PATIENCE_MS);
    const isThere = await ask("alive", undefined, patience.signal).then(
      () => true,
      () => false,
    );
    if (isThere !== wasThere) showBanner(isThere ? "" : GONE);
    if (isThere && !wasThere) onReturn();
    wasThere = isThere;
  }
}
