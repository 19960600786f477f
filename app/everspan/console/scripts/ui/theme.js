/** Light or dark: as the system is, until the user picks the other. */

const STORAGE_NAME = "everspan-theme";

export function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem(STORAGE_NAME) ?? "";
}

export function switchTheme() {
  if (localStorage.getItem(STORAGE_NAME)) {
    localStorage.removeItem(STORAGE_NAME);
  } else {
    const systemIsDark = matchMedia("(prefers-color-scheme: dark)").matches;
    localStorage.setItem(STORAGE_NAME, systemIsDark ? "light" : "dark");
  }
  applyTheme();
}
