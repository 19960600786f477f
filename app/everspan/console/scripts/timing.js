/** Waiting and polling. */

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Run `action` after each pause until the signal is aborted, but not in a hidden tab. */
export async function poll(signal, pause, action) {
  for (;;) {
    await sleep(pause());
    if (signal.aborted) return;
    if (!document.hidden) await action();
  }
}
