// Requests to the server. A mark is sent until the server either takes it or refuses it.

const RETRY_MS = 1500;
const TIMEOUT_MS = 40_000; // The server itself waits 30 s for a busy record.
const NO_ANSWER =
  "The server does not answer. Whoever runs it should start `normlab mark` again, and open its address.";

// A tab keeps the name that it started with, whatever another tab changes it to.
// The name that a marker's link carries cannot be changed, and has no href.
const nameLink = document.getElementById("marker");
if (nameLink?.href) nameLink.textContent = sessionStorage.marker ??= nameLink.textContent;
for (const input of document.getElementsByName("marker")) input.value = nameLink.textContent;

export let tryNow = () => {};

// Resolves to the reply and its status. `report` is told why it is taking more than one try.
export async function post(address, entries, report) {
  const body = new URLSearchParams([...entries, ["marker", nameLink.textContent]]);
  const headers = { Accept: "application/json" };
  for (;;) {
    try {
      const signal = AbortSignal.timeout(TIMEOUT_MS);
      const reply = await fetch(address, { method: "POST", body, headers, signal });
      const isOurs = reply.headers.get("Content-Type") === headers.Accept;
      const data = isOurs ? await reply.json() : { error: reply.status < 500 ? `Error ${reply.status}.` : NO_ANSWER };
      if (reply.status !== 401 && reply.status < 500) {
        report("");
        return { status: reply.status, ...data };
      }
      report(data.error);
    } catch {
      report(NO_ANSWER);
    }
    await new Promise((resume) => setTimeout((tryNow = resume), RETRY_MS));
  }
}

// This page as the server has it now, even if that is "not found". Null if it cannot say.
export async function freshPage() {
  const address = document.querySelector("[data-source]")?.dataset.source ?? location.href;
  try {
    const reply = await fetch(address, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    if (!reply.ok && reply.status !== 404) return null;
    return new DOMParser().parseFromString(await reply.text(), "text/html");
  } catch {
    return null;
  }
}
