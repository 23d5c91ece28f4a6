/** Where the focus can rest when the control that had it is gone. */
const PLACES = "article, section, main";

/**
 * Browsers drop the focus to the top of the page when its element is removed. Until the returned function is
 * called, it goes to the nearest part of `root` that remains.
 */
export function keepFocus(root: HTMLElement) {
  let trail: HTMLElement[] = [];
  const remember = (event: Event) => {
    trail = event.composedPath().filter((each) => each instanceof HTMLElement);
  };
  const observer = new MutationObserver(() => {
    const [focused, ...around] = trail;
    if (!focused || focused.isConnected || document.activeElement !== document.body) return;
    const place = around.find((each) => each.isConnected && each.matches(PLACES));
    if (!place) return;
    place.tabIndex = -1;
    place.focus({ preventScroll: true });
  });
  document.addEventListener("focusin", remember);
  observer.observe(root, { childList: true, subtree: true });
  return () => {
    document.removeEventListener("focusin", remember);
    observer.disconnect();
  };
}
