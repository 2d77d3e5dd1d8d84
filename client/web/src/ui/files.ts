/** Hands a file to the browser, to save or open. */
export function offerFile(file: Blob, name: string): void {
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  // Safari reads the file only after it has asked the person.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
