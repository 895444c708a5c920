// Protecting unsaved work: links wait for it to finish, and closing the tab asks first.

const pending = new Set();

export function finishBeforeLeaving(promise) {
  const forget = () => pending.delete(promise);
  pending.add(promise);
  promise.then(forget, forget);
  return promise;
}

addEventListener("beforeunload", (event) => pending.size > 0 && event.preventDefault());

addEventListener("click", async (event) => {
  const link = event.target.closest?.("a[href]:not([download], [target])");
  if (!link || !pending.size || event.defaultPrevented) return;
  event.preventDefault();
  while (pending.size) await Promise.allSettled(pending);
  location.href = link.href;
});
