/** Calls to the server. Their addresses are relative, so each carries the page's token. */

import { part } from "./dom.js";

const LOST =
  "The studio's server does not answer. You can go on drawing: the draft is kept in this browser." +
  " Start evogym-search studio again, and open the address that it prints.";
export const EXISTS = 409;
const REFUSED = 403;

export class CallError extends Error {
  /**
   * @param {string} message
   * @param {number} status 0 if there was no answer.
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** @param {string} text */
function showTrouble(text) {
  part("trouble").textContent = text;
  part("trouble").hidden = !text;
}

export const hasTrouble = () => !part("trouble").hidden;

/**
 * @param {string} name
 * @param {object} request
 * @param {AbortSignal} [signal]
 */
export async function post(name, request, signal) {
  const body = JSON.stringify(request);
  const response = await fetch(`api/${name}`, { method: "POST", body, signal }).catch((error) => {
    if (signal?.aborted) throw error;
    showTrouble(LOST);
    throw new CallError("The studio's server does not answer.", 0);
  });
  const { ok, status } = response;
  const text = ok ? "" : await response.text();
  showTrouble(status === REFUSED ? `${text} The draft is kept in this browser.` : "");
  if (status >= 500) throw new CallError("The server failed. Its terminal says why.", status);
  if (!ok) throw new CallError(text, status);
  return response;
}

/**
 * @param {string} name
 * @param {object} [request]
 * @returns {Promise<any>}
 */
export async function call(name, request = {}) {
  return (await post(name, request)).json();
}

/**
 * Each line of JSON, as it arrives.
 * @param {Response} response
 * @returns {AsyncGenerator<any>}
 */
export async function* lines(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  while (reader) {
    const { done, value } = await reader.read();
    if (done) return;
    const whole = (rest + value).split("\n");
    rest = whole.pop() ?? "";
    for (const line of whole) yield JSON.parse(line);
  }
}

/**
 * Makes calls of which only the latest matters. An earlier one that ends later gives null.
 */
export function latestOnly() {
  let latest = 0;
  /**
   * @param {string} name
   * @param {object} request
   */
  return async (name, request) => {
    const number = ++latest;
    try {
      const answer = await call(name, request);
      return number === latest ? answer : null;
    } catch (error) {
      if (number === latest) throw error;
      return null;
    }
  };
}

/** @param {string} text */
export function fromBase64(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = characters.charCodeAt(at);
  return bytes;
}

/** @param {Uint8Array} bytes */
export function toBase64(bytes) {
  const piece = 8192;
  let characters = "";
  for (let at = 0; at < bytes.length; at += piece) {
    characters += Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + piece));
  }
  return btoa(characters);
}
