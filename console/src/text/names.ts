/** Whether `name` is `wanted`, in any letter case and with `*` for any run of characters, as the API has it. */
export function fits(wanted: string, name: string) {
  const parts = wanted.toLowerCase().split("*");
  let rest = name.toLowerCase();
  for (const [at, part] of parts.entries()) {
    if (at === parts.length - 1) return at === 0 ? rest === part : rest.endsWith(part);
    const found = rest.indexOf(part);
    if (found < 0 || (at === 0 && found > 0)) break;
    rest = rest.slice(found + part.length);
  }
  return false;
}
